import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { CONFIG_MAP } from "../../lib/kube/known_types.ts";
import { clusterTest } from "../support/cluster.ts";
import { until } from "../support/until.ts";
import { configMap, createConfigMaps, mine, names, open, openProxied } from "./kube_helpers.ts";

const MOMENTS = ["before", "after", "mid-body"];
const refuse = (status, more = {}) => ({ type: "refuse", status, ...more });

for (const http1 of [false, true]) {
  const version = `HTTP/${http1 ? "1.1" : "2"}`;

  clusterTest(`reads and dry runs over ${version} ride out every fault`, async (t) => {
    const all = await createConfigMaps(t, 3);
    const { cluster, proxy } = await openProxied(t, { proxy: { http1 }, requestTimeout: 1000 });
    const cuts = MOMENTS.map((when) => ({ type: "cut", when }));
    for (
      const fault of [
        ...cuts,
        { type: "stall", when: "mid-body" },
        { type: "goaway" },
        ...[429, 500, 503].map((code) => refuse(code)),
      ]
    ) {
      const rules = ["GET", "POST"].map((method) => proxy.inject({ method, times: 1, fault }));
      assert.deepEqual(names((await cluster.list(CONFIG_MAP, mine(t))).items), all);
      assert.equal((await cluster.create(CONFIG_MAP, configMap(t, "a"), { dryRun: true })).metadata.name, "a");
      assert.deepEqual(rules.map(({ hits }) => hits), [1, 1]);
    }
  });

  clusterTest(`a write over ${version} is repeated only if the server certainly did not act`, async (t) => {
    const { cluster, proxy } = await openProxied(t, { proxy: { http1 }, requestTimeout: 2000 });
    const cases = [
      ...MOMENTS.map((when) => [{ type: "cut", when }, "LostAnswerError", 1]),
      [{ type: "stall", when: "after" }, "LostAnswerError", 1],
      [refuse(503, { when: "after" }), "ApiError", 1],
      [refuse(429), "written", 2],
      [{ type: "goaway" }, "written", 1],
    ];
    for (const [i, [fault, outcome, attempts]] of cases.entries()) {
      proxy.reset();
      proxy.inject({ times: 1, fault });
      const result = await cluster.create(CONFIG_MAP, configMap(t, `c${i}`)).then(() => "written", ({ name }) => name);
      assert.deepEqual([fault, result, proxy.requests.length], [fault, outcome, attempts]);
    }
  });
}

clusterTest("a failure that is an answer is thrown at once, and never taken for an empty list", async (t) => {
  const { cluster, proxy } = await openProxied(t, { retryBudget: 100 });
  proxy.inject({ method: "POST", fault: refuse(500, { message: 'failed calling webhook "w.test"' }) });
  proxy.inject({ method: "GET", fault: refuse(503) });
  await assert.rejects(cluster.create(CONFIG_MAP, configMap(t, "a"), { dryRun: true }), { code: 500 });
  await assert.rejects(cluster.list(CONFIG_MAP, { ...mine(t), optional: true }), { code: 503 });
  assert.equal(proxy.requests.length, 2);
  await assert.rejects(cluster.list(CONFIG_MAP, mine(t)), { code: 503 });
  proxy.close();
  await assert.rejects(cluster.create(CONFIG_MAP, configMap(t, "a"), { dryRun: true }), { name: "ConnectionError" });
});

clusterTest("a list starts again when its page token expires, and needs none in the end", async (t) => {
  const all = await createConfigMaps(t, 12);
  const { cluster, proxy } = await openProxied(t);
  for (const times of [1, Infinity]) {
    proxy.reset();
    // Four cuts bring the page size down to 8.
    proxy.inject({
      query: { limit: true, continue: false },
      match: ({ query }) => query.limit > 8,
      fault: { type: "cut", when: "before" },
    });
    const expiry = proxy.inject({ query: { continue: true }, times, fault: { type: "expire" } });
    assert.deepEqual(names((await cluster.list(CONFIG_MAP, mine(t))).items), all);
    assert.equal(expiry.hits, Math.min(times, 2));
  }
});

clusterTest("lists and watches complete over a link that cannot carry them whole", async (t) => {
  const admin = await open(t);
  const { resourceVersion: from } = await admin.list(CONFIG_MAP, mine(t));
  const all = await createConfigMaps(t, 80, () => ({ noise: randomBytes(9000).toString("base64") }));
  const link = await t.link({ cutEvery: 200_000 });
  const cluster = await open(t, { kubeconfig: link.kubeconfig });
  async function watched() {
    const seen = [];
    for await (const { object } of cluster.watch(CONFIG_MAP, { ...mine(t), from })) {
      if (seen.push(object) === all.length) return names(seen).sort();
    }
  }
  const listed = async () => names((await cluster.list(CONFIG_MAP, mine(t))).items);
  assert.deepEqual(await Promise.all([listed(), listed(), watched()]), [all, all, all]);
  assert.ok(link.stats.cuts >= 10);
});

clusterTest("a slow list is named in one warning, and an abort ends it", async (t) => {
  const warnings = [];
  const { cluster, proxy } = await openProxied(t, { onWarning: (text) => warnings.push(text) });
  proxy.inject({ fault: { type: "stall", when: "before" } });
  const stop = new AbortController();
  const lists = Promise.allSettled([1, 2].map(() => cluster.list(CONFIG_MAP, { ...mine(t), signal: stop.signal })));
  await until("it warns", () => warnings.length > 0);
  stop.abort("interrupted");
  assert.deepEqual((await lists).map(({ reason }) => reason), ["interrupted", "interrupted"]);
  assert.deepEqual(warnings, ["Listing configmaps (kind ConfigMap) is taking more than 5s"]);
});

clusterTest("an app's record is written ahead of hundreds of waiting ConfigMaps", async (t) => {
  const { cluster, proxy } = await openProxied(t);
  const record = await cluster.create(CONFIG_MAP, configMap(t, "app", { labels: { "kapp.k14s.io/is-app": "" } }));
  const bulk = Array.from({ length: 300 }, (_, i) => cluster.update(CONFIG_MAP, configMap(t, `absent${i}`)));
  await Promise.all([cluster.update(CONFIG_MAP, record), Promise.allSettled(bulk)]);
  const place = proxy.requests.findIndex(({ path }) => path.endsWith("/app"));
  assert.ok(place > 0 && place < 100, `it was request ${place}`);
});
