import assert from "node:assert/strict";
import { apiOf, otherNamespace } from "../support/api.ts";
import { clusterTest } from "../support/cluster.ts";
import { appOf, kapp } from "../support/command.ts";
import { configMap, deployment, namespace } from "../support/manifests.ts";
import { until } from "../support/until.ts";

clusterTest("a crash loop fails the deploy after the stated grace, with its exit code and last words", async (t) => {
  const { text } = await appOf(t).fails([deployment("web", { pod: { run: "echo no database; exit 7" } })]);
  assert.match(text.replace(/\s+/g, " "), /still in CrashLoopBackOff after a grace of 15s.*code 7.*no database/);
});

clusterTest("a deletion that is held names its finalizers, and a Namespace what remains in it", async (t) => {
  const app = appOf(t);
  const other = await otherNamespace(t, { absent: true });
  const finalizers = ["shop.example/hold"];
  const held = configMap("held", { meta: { finalizers } });
  await app.once([held, namespace(other)]);
  const stranger = configMap("stranger", { meta: { finalizers, namespace: other } });
  const api = apiOf(t);
  await api.create(stranger);
  for (const object of [held, stranger]) t.defer(() => api.edit(object, { metadata: { finalizers: null } }));

  const remove = () => kapp(t, ["delete", "-a", "shop", "-y", "--wait-timeout=500ms"]);
  assert.equal((await remove()).code, 1);
  const reports = async () =>
    (await api.get(namespace(other))).status.conditions.some(({ reason }) => reason === "SomeFinalizersRemain");
  // The namespace controller gets to it only after the namespaces of the tests that have ended meanwhile.
  await until("the Namespace reports", reports, { timeout: 300_000 });
  const report = await kapp(t, ["status", "-a", "shop"]);
  const deletion = await remove();
  assert.deepEqual([report.code, deletion.code], [1, 1]);
  for (const account of [report.rows.map(({ reason }) => reason).join(" "), deletion.text.replace(/\s+/g, " ")]) {
    assert.match(account, /Waiting on finalizers: shop.example\/hold/);
    assert.match(account, /SomeFinalizersRemain: .*shop.example\/hold/);
  }
});
