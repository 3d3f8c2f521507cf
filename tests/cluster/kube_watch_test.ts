import assert from "node:assert/strict";
import { isWatch } from "../../scripts/sandbox/fault_rules.ts";
import { CONFIG_MAP } from "../../lib/kube/known_types.ts";
import { clusterTest } from "../support/cluster.ts";
import { until } from "../support/until.ts";
import { configMap, mine, names, open, openProxied } from "./kube_helpers.ts";

/** Starts a watch, and gives the function that awaits its next event as text. */
function watching(t, cluster, options = {}) {
  const events = cluster.watch(CONFIG_MAP, { ...mine(t), ...options })[Symbol.asyncIterator]();
  return async () => {
    const { done, value } = await events.next();
    return done ? "done" : `${value.type} ${names(value.items ?? [value.object])}`.trim();
  };
}

for (const http1 of [false, true]) {
  clusterTest(
    `a watch over HTTP/${http1 ? "1.1" : "2"} misses nothing across cuts and an expired version`,
    async (t) => {
      const admin = await open(t);
      const { cluster, proxy } = await openProxied(t, { proxy: { http1 } });
      const stop = new AbortController();
      const next = watching(t, cluster, { signal: stop.signal, metadataOnly: http1 });
      assert.equal(await next(), "snapshot");
      const { metadata } = await admin.create(CONFIG_MAP, configMap(t, "a"));
      assert.equal(await next(), "changed a");

      proxy.inject({ match: isWatch, times: 1, fault: { type: "cut", when: "mid-body" } });
      proxy.cutAll();
      await admin.delete(CONFIG_MAP, metadata);
      assert.equal(await next(), "deleted a");
      assert.equal(proxy.requests.filter((request) => !isWatch(request)).length, 1);

      proxy.inject({ match: isWatch, times: 1, fault: { type: "expire" } });
      proxy.cutAll();
      await admin.create(CONFIG_MAP, configMap(t, "b"));
      assert.equal(await next(), "snapshot b");

      const last = next();
      await until("it watches again", () => isWatch(proxy.requests.at(-1)) && proxy.requests.at(-1).status);
      stop.abort();
      assert.equal(await last, "done");
      await until("the watch is closed", () => proxy.requests.every(({ end }) => end));
    },
  );
}

clusterTest("GOAWAY moves a watch to a new connection", async (t) => {
  const { cluster, proxy } = await openProxied(t);
  const { resourceVersion } = await cluster.list(CONFIG_MAP, mine(t));
  const event = watching(t, cluster, { from: resourceVersion })();
  await until("it watches", () => proxy.requests.find(isWatch)?.status);
  proxy.inject({ times: 1, fault: { type: "goaway" } });
  await cluster.create(CONFIG_MAP, configMap(t, "unrelated", { labels: {} }));
  await until("the watch has moved", () => proxy.requests.findLast(isWatch).connection === 2);
  await cluster.create(CONFIG_MAP, configMap(t, "a"));
  assert.equal(await event, "changed a");
});

clusterTest("a watch polls where it may only list, and throws where it may not", async (t) => {
  const account = async (verbs) =>
    await open(t, { kubeconfig: await t.account([{ apiGroups: [""], resources: ["configmaps"], verbs }]) });
  await assert.rejects(watching(t, await account(["get"]))(), { code: 403 });
  const cluster = await account(["list", "create"]);
  const next = watching(t, cluster, { pollInterval: 10 });
  assert.equal(await next(), "snapshot");
  await cluster.create(CONFIG_MAP, configMap(t, "a"));
  assert.deepEqual([await next(), await next()], ["snapshot a", "snapshot a"]);
});

clusterTest("more watches than a connection has streams starve neither requests nor each other", async (t) => {
  let begun = 0;
  const cluster = await open(t, { onDebug: (line) => begun += Number(/watch=true.*: 200/.test(line)) });
  const { resourceVersion: from } = await cluster.list(CONFIG_MAP, mine(t));
  const events = Array.from({ length: 220 }, () => watching(t, cluster, { from })());
  await until("all are watching", () => begun >= 220);
  await cluster.create(CONFIG_MAP, configMap(t, "a"));
  assert.deepEqual(await Promise.all(events), Array(220).fill("changed a"));
});
