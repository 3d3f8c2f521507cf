import assert from "node:assert/strict";
import { churn } from "../../scripts/churn/run.ts";
import { workload } from "../../scripts/workload.ts";
import { clusterTest } from "../support/cluster.ts";
import { kappCommand } from "../support/process.ts";
import { appTest } from "./safety_helpers.ts";
import { annotated, object, REPLACEABLE, widget } from "./safety_objects.ts";

// `deno task churn` makes 20 deploys of 800 resources.
for (const [writer, manager] of [["a controller", "busy-controller"], ["a person's script", "kubectl-annotate"]]) {
  clusterTest(`deploys in a row converge while ${writer} keeps changing every object`, async (t) => {
    const options = { command: kappCommand(), namespace: t.namespace, resources: 10, deploys: 3, manager };
    const deploys = await Array.fromAsync(churn(t, options));
    assert.deepEqual(deploys.map(({ problems }) => problems), [[], [], []]);
    assert.ok(deploys.every(({ writes }) => writes > 0));
  });
}

appTest("an update of any kind converges although the object is touched before every request", async (app, others) => {
  // Leases, PodDisruptionBudgets and custom resources refuse an update that names no resourceVersion.
  const lease = object("coordination.k8s.io/v1 Lease", "leader");
  const objects = [...workload(10), lease, widget(await others.defineWidgets(), "gadget")];
  const revision = (value) => objects.map((manifest) => annotated(manifest, { ...REPLACEABLE, revision: value }));
  const uids = () => Promise.all(objects.map((manifest) => others.uid(manifest)));
  await app.deploy(revision("1"));
  const before = await uids();

  let touches = 0;
  for (const manifest of objects) {
    const touch = () =>
      others.patch(manifest, { metadata: { annotations: { beat: `${touches++}` } } }, { manager: "busy" });
    const path = new RegExp(`/${manifest.kind.toLowerCase()}e?s/${manifest.metadata.name}$`);
    app.proxy.inject({ method: ["PUT", "PATCH"], path, fault: { type: "hook", run: touch } });
  }
  await app.deploy(revision("2"));

  assert.deepEqual(await uids(), before);
  for (const manifest of objects) {
    const { revision, beat } = (await others.get(manifest)).metadata.annotations;
    assert.deepEqual([revision, typeof beat], ["2", "string"], manifest.kind);
  }
});
