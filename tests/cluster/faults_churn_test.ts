import assert from "node:assert/strict";
import { churn } from "../../scripts/churn/run.ts";
import { workload } from "../../scripts/workload.ts";
import { installWidgets } from "../support/api.ts";
import { clusterTest } from "../support/cluster.ts";
import { annotated, manifest, REPLACEABLE, widget } from "../support/manifests.ts";
import { kappCommand } from "../support/process.ts";
import { appTest } from "../support/workflow.ts";

// `deno task churn` makes 20 deploys of 800 resources.
for (const [writer, manager] of [["a controller", "busy-controller"], ["a person's script", "kubectl-annotate"]]) {
  clusterTest(`deploys in a row converge while ${writer} keeps changing every object`, async (t) => {
    const options = { command: kappCommand(), namespace: t.namespace, resources: 10, deploys: 3, manager };
    const deploys = await Array.fromAsync(churn(t, options));
    assert.deepEqual(deploys.map(({ problems }) => problems), [[], [], []]);
    assert.ok(deploys.every(({ writes }) => writes > 0));
  });
}

appTest("an update of any kind converges although the object is touched before every request", async (app, api, t) => {
  // Leases, PodDisruptionBudgets and custom resources refuse an update that names no resourceVersion.
  const lease = manifest("coordination.k8s.io/v1 Lease", "leader");
  const objects = [...workload(10), lease, widget(await installWidgets(t), "gadget")];
  const revision = (value) => objects.map((manifest) => annotated(manifest, { ...REPLACEABLE, revision: value }));
  const uids = () => Promise.all(objects.map((manifest) => api.uid(manifest)));
  await app.deploy(revision("1"));
  const before = await uids();

  let touches = 0;
  for (const manifest of objects) {
    const touch = () =>
      api.edit(manifest, { metadata: { annotations: { beat: `${touches++}` } } }, { manager: "busy" });
    const path = new RegExp(`/${manifest.kind.toLowerCase()}e?s/${manifest.metadata.name}$`);
    app.proxy.inject({ method: ["PUT", "PATCH"], path, fault: { type: "hook", run: touch } });
  }
  await app.deploy(revision("2"));

  assert.deepEqual(await uids(), before);
  for (const manifest of objects) {
    const { revision, beat } = (await api.get(manifest)).metadata.annotations;
    assert.deepEqual([revision, typeof beat], ["2", "string"], manifest.kind);
  }
});
