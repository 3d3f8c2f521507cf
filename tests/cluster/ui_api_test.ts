import assert from "node:assert/strict";
import { connect } from "../../lib/kube/connect.ts";
import { serveUi } from "../../lib/web/server.ts";
import { clusterTest } from "../support/cluster.ts";
import { until } from "../support/until.ts";

clusterTest("the UI server reads only what belongs to an app, and only while a page wants it", async (t) => {
  const file = t.write("app.yml", { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" } });
  assert.equal((await t.kapp(["deploy", "-y", "-a", "shop", "-f", file])).code, 0);
  const cluster = await connect({ env: t.env });
  t.defer(() => cluster.close());
  const watches = [];
  const spied = (real) => ({
    ...real,
    now: () => 1234,
    fresh: () => spied(real.fresh()),
    watch(type, options) {
      watches.push(options.signal);
      return real.watch(type, options);
    },
  });
  const stop = new AbortController();
  const { url, finished } = await serveUi({ cluster: spied(cluster), namespace: t.namespace, signal: stop.signal });
  t.defer(() => {
    stop.abort();
    return finished;
  });
  const ask = (path, query = {}) =>
    fetch(`${url}api/${path}?${new URLSearchParams({ app: "shop", appNamespace: t.namespace, ...query })}`);

  await t.step("a namespace limits the list", async () => {
    const { apps, only } = await (await ask("apps")).json();
    assert.deepEqual([apps.map(({ name }) => name), only], [["shop"], t.namespace]);
  });

  await t.step("an answer carries the cluster's time, on which the page counts ages", async () => {
    assert.equal((await ask("history")).headers.get("Cluster-Time"), "1234");
  });

  await t.step("a bad request is told what is wrong with it", async () => {
    const stranger = { apiVersion: "v1", kind: "ConfigMap", namespace: t.namespace, name: "kube-root-ca.crt" };
    const cases = [
      ["object", stranger, 404, /^The app has no ConfigMap named 'kube-root-ca.crt'$/],
      ["status", { app: "absent" }, 404, /^App 'absent' .* does not exist$/],
      ["status", { app: "" }, 400, /'app' to be non-empty/],
      ["revision", { to: "absent" }, 400, /'absent' has no revision/],
    ];
    for (const [path, query, status, message] of cases) {
      const response = await ask(path, query);
      assert.match((await response.json()).message, message);
      assert.equal(response.status, status);
    }
  });

  await t.step("watches end when the page leaves", async () => {
    const response = await ask("resources");
    await until("the app is watched", () => watches.length > 0);
    assert(watches.every(({ aborted }) => !aborted));
    await response.body.cancel();
    await until("every watch has ended", () => watches.every(({ aborted }) => aborted));
  });
});
