import assert from "node:assert/strict";
import { apiOf } from "../support/api.ts";
import { clusterTest } from "../support/cluster.ts";
import { appOf, assertInOrder, MODES } from "../support/command.ts";
import { config, configMap, deployment, job, service } from "../support/manifests.ts";

const step = (group, rule) => ({ "change-group": group, ...rule && { "change-rule": rule } });

function release(run) {
  return [
    job("smoke", { marks: step("smoke", "upsert after upserting web") }),
    deployment("web", { marks: step("web", "upsert after upserting migrate") }),
    job("migrate", { marks: step("migrate"), pod: { run } }),
  ];
}

for (const [mode, flags] of MODES) {
  clusterTest(`a migration, a Deployment and a second Job run strictly in that order ${mode}`, async (t) => {
    const proxy = await t.proxy();
    const seen = [];
    async function look({ body }) {
      const [migrate, web] = await Promise.all([job("migrate"), deployment("web")].map(apiOf(t).get));
      seen.push([JSON.parse(body).metadata.name, migrate?.status.succeeded, web?.status.availableReplicas]);
    }
    proxy.inject({
      method: "POST",
      path: /jobs|deploym/,
      query: { dryRun: false },
      fault: { type: "hook", run: look },
    });

    await appOf(t, { flags, env: { KUBECONFIG: proxy.kubeconfig } }).deploy(release("sleep 1"));
    assert.deepEqual(seen, [["migrate", undefined, undefined], ["web", 1, undefined], ["smoke", 1, 1]]);
  });
}

clusterTest("after a failed migration its dependants never start, though independent changes may", async (t) => {
  const [app, api] = [appOf(t), apiOf(t)];
  await app.fails([...release("exit 1"), service("apart")], "--exit-early-on-wait-error=false");
  const names = await Promise.all(["batch/v1 Job", "apps/v1 Deployment", "v1 Service"].map((type) => api.names(type)));
  assert.deepEqual(names, [["migrate"], [], ["apart"]]);
  assert.equal((await app.record()).lastChange.successful, false);
});

clusterTest("prunes go last unless a rule needs them earlier", async (t) => {
  const app = appOf(t);
  await app.once([configMap("late"), configMap("early", { marks: step("early") })]);
  const { lines } = await app.deploy([deployment("web", { marks: step("web", "upsert after deleting early") })]);
  assertInOrder(lines, [
    /ok: delete configmap\/early/,
    /create deployment/,
    /ok: reconcile deploym/,
    /delete configmap\/late/,
  ]);
});

clusterTest("delete follows the rules on the live objects", async (t) => {
  const app = appOf(t);
  await app.once([
    configMap("a", { marks: step("a", "delete after deleting b") }),
    configMap("b", { marks: step("b") }),
    configMap("c", { marks: { "change-rule.first": "delete before deleting b" } }),
  ]);
  const { lines } = await app.delete();
  assertInOrder(lines, [/ok: delete configmap\/c/, /delete configmap\/b/, /ok: delete configmap\/b/, /configmap\/a/]);
});

clusterTest("Config bindings order objects, and a cycle is refused before any write", async (t) => {
  const named = (name) => [{ kindNamespaceNameMatcher: { kind: "ConfigMap", namespace: t.namespace, name } }];
  const after = (name, other) => ({ resourceMatchers: named(name), rules: [`upsert after upserting maps/${other}`] });
  const objects = (...changeRuleBindings) => [
    config({
      changeGroupBindings: [{ name: "maps/{name}", resourceMatchers: [{ allMatcher: {} }] }],
      changeRuleBindings,
    }),
    configMap("a"),
    configMap("b"),
  ];
  assert.match((await appOf(t).fails(objects(after("a", "b"), after("b", "a")))).text, /Detected cycle/);
  assert.deepEqual(await apiOf(t).names("v1 ConfigMap", ""), ["kube-root-ca.crt"]);

  const { lines } = await appOf(t).deploy(objects(after("a", "b"), { ...after("b", "a"), ignoreIfCyclical: true }));
  assertInOrder(lines, [/ok: reconcile configmap\/b/, /create configmap\/a/]);
});
