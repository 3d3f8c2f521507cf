import assert from "node:assert/strict";
import { API_SERVICE, CONFIG_MAP } from "../../lib/kube/known_types.ts";
import { configMap, mine, names, open } from "../cluster/kube_helpers.ts";
import { clusterTest } from "../support/cluster.ts";
import { until } from "../support/until.ts";

clusterTest("discovery reports a broken APIService, and serves the rest", async (t) => {
  const cluster = await open(t);
  const group = `${t.namespace}.test`;
  const service = { namespace: t.namespace, name: "absent" };
  const spec = { group, version: "v1", service, groupPriorityMinimum: 1, versionPriority: 1 };
  const { apiVersion, kind } = API_SERVICE;
  const { metadata } = await cluster.create(API_SERVICE, { apiVersion, kind, metadata: { name: `v1.${group}` }, spec });
  t.defer(() => cluster.delete(API_SERVICE, metadata));
  await until("it is reported", async () => (await cluster.discover({ refresh: true })).broken.includes(`${group}/v1`));
  assert.equal((await cluster.discover()).find("apps/v1", "Deployment").plural, "deployments");
}, { exclusive: true });

clusterTest("a limited account's write and watch ride out a restart of the API server", async (t) => {
  const kubeconfig = await t.account([{
    apiGroups: [""],
    resources: ["configmaps"],
    verbs: ["create", "list", "watch"],
  }]);
  const failures = [];
  const cluster = await open(t, { kubeconfig, onDebug: (line) => line.includes("refused") && failures.push(line) });
  const { resourceVersion: from } = await cluster.list(CONFIG_MAP, mine(t));
  async function seen() {
    for await (const { items, object } of cluster.watch(CONFIG_MAP, { ...mine(t), from })) {
      if (object || items.length > 0) return names(items ?? [object]);
    }
  }
  const watched = seen();
  t.defer(() => t.sandbox.startApiServer());
  await t.sandbox.stopApiServer();
  await until("the client has noticed", () => failures.length > 0);
  const written = cluster.create(CONFIG_MAP, configMap(t, "a"));
  const [{ metadata }, events] = await Promise.all([written, watched, t.sandbox.startApiServer()]);
  assert.deepEqual([metadata.name, events], ["a", ["a"]]);
}, { exclusive: true });
