// A run goes by the cluster as it is now: its kinds, and its clock.
import assert from "node:assert/strict";
import * as library from "../../lib/mod.ts";
import { apiOf, installWidgets, otherNamespace, widgets } from "../support/api.ts";
import { clusterTest } from "../support/cluster.ts";
import { appOf, kapp } from "../support/command.ts";
import { configMap, namespace } from "../support/manifests.ts";
import { until } from "../support/until.ts";
import { newApp } from "../support/workflow.ts";
import { gate, libraryFor } from "./revision_helpers.ts";

clusterTest("a library connection sees a kind that was installed after its first call", async (t) => {
  const { cluster, shop } = await libraryFor(t);
  await library.deploy(cluster, { ...shop, objects: [configMap("settings")] });
  const { crd, widget } = widgets(t);
  await installWidgets(t, crd);
  await appOf(t).once([configMap("settings"), widget("a")]);

  const kinds = (await library.inspect(cluster, shop)).map(({ resource }) => resource.kind);
  assert.deepEqual(kinds.sort(), ["ConfigMap", "Widget"]);
  await library.deleteApp(cluster, shop);
  assert.equal(await apiOf(t).get(widget("a")), undefined);
});

clusterTest("the cascade guard sees a kind that was installed while the plan awaited its answer", async (t) => {
  const shared = await otherNamespace(t, { absent: true });
  await appOf(t).once([namespace(shared)]);
  const { crd, widget } = widgets(t);
  async function confirm() {
    await installWidgets(t, crd);
    await appOf(t, { name: "lodger" }).once([widget("a", { meta: { namespace: shared } })]);
  }
  const deleting = (await newApp(t)).delete({ confirm });
  await assert.rejects(deleting, /would delete widget\/a .* part of app 'lodger'/);
});

clusterTest("a delete that waits for the lock sees a kind that was installed meanwhile", async (t) => {
  const { crd, widget } = widgets(t);
  const afterGate = { "change-rule": "upsert after upserting gate" };
  const first = gate();
  first.metadata.annotations["kapp.k14s.io/change-group"] = "gate";
  const deploying = appOf(t).once([
    first,
    widget("a", {
      marks: afterGate,
      meta: {
        namespace: t.namespace,
        annotations: { "kapp-deno/wait-for-kind": "Namespaced" },
      },
    }),
  ]);
  await until("the deploy holds the lock", () => apiOf(t).get(first));

  const waiting = Promise.withResolvers();
  const onEvent = ({ type }) => type === "locked" && waiting.resolve();
  const deleting = (await newApp(t)).delete({ onEvent });
  await waiting.promise;
  await installWidgets(t, crd);
  await apiOf(t).edit(first, { data: { open: "yes" } });
  await Promise.all([deploying, deleting]);
  assert.equal(await apiOf(t).get(widget("a")), undefined);
});

clusterTest("an open watch of an app shows a kind that was recorded before it was installed", async (t) => {
  const { crd, widget } = widgets(t);
  const awaited = widget("a", { meta: { annotations: { "kapp-deno/wait-for-kind": "Namespaced" } } });
  const deploying = appOf(t).once([configMap("settings"), awaited]);
  await until("the deploy has begun", () => apiOf(t).get(configMap("settings")));

  const views = await (await newApp(t)).watch();
  await views.next();
  await installWidgets(t, crd);
  await deploying;
  let shown = [];
  for await (shown of views) if (shown.length === 2) break;
  assert.deepEqual(shown.map(({ resource }) => resource.kind).sort(), ["ConfigMap", "Widget"]);
});

clusterTest("ages are counted on the server's clock", async (t) => {
  const app = appOf(t);
  await app.once([configMap("settings")]);
  const realNow = Date.now;
  Date.now = () => realNow() + 3 * 3600_000;
  t.defer(() => Date.now = realNow);

  const input = t.write("app.yml", configMap("other"));
  for (const command of [["list"], ["inspect", "-a", "shop"], ["delete", "-a", "shop", "--diff-run"]]) {
    const [old, young] = await Promise.all(["2h+", "2h-"].map((age) => kapp(t, [...command, "--filter-age", age])));
    assert.deepEqual([old.code, old.rows.length, young.rows.length], [0, 0, 1], command[0]);
    assert.doesNotMatch(young.rows[0].age ?? "", /h/);
  }
  assert.deepEqual((await app.plan(input, "--filter-age=2h+")).changes, ["create ConfigMap/other"]);
});
