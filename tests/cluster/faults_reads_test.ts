// Whole deploys and deletes whose lists, watches and dry runs go wrong.
import assert from "node:assert/strict";
import { isWatch, isWrite } from "../../scripts/sandbox/fault_rules.ts";
import { configMap, deployment, plainService } from "../support/manifests.ts";
import { appTest, fails } from "../support/workflow.ts";

const web = (tag) => deployment("web", { container: { image: `shop:${tag}` } });

/** Gives the fault to the first of the requests that have the same method and path, and that all watch or all do not. */
function oncePerPath(fault) {
  const seen = new Set();
  return (request) => {
    const key = `${request.method} ${request.path} ${isWatch(request)}`;
    return seen.size < seen.add(key).size ? fault : undefined;
  };
}

/** Cuts are kept to the app's own kinds, because a delete lists every kind and each cut costs a connection. */
const ownKinds = ({ path }) => /^\/apis?$|configmaps|deployments|pods/.test(path);
const reads = (request) => !isWrite(request);

const cases = [
  ["a 503 to each read and dry run", reads, { type: "refuse", status: 503 }],
  ["a 429 to each request", () => true, { type: "refuse", status: 429 }],
  ["a GOAWAY at each request", ownKinds, { type: "goaway" }],
  ["a cut in the middle of each read", (request) => reads(request) && ownKinds(request), {
    type: "cut",
    when: "mid-body",
  }],
  ["the expiry of each watch", isWatch, { type: "expire" }],
];

for (const [name, match, fault] of cases) {
  appTest(`an update and a delete ride out ${name}`, async (app, api) => {
    await app.deploy([web(1), configMap("pruned")]);
    const first = app.proxy.inject({ match, fault: oncePerPath(fault) });
    await app.deploy([web(2), configMap("added")]);
    first.remove();
    const { metadata, status } = await api.get(web(2));
    assert.deepEqual([metadata.generation, status.observedGeneration, status.updatedReplicas], [2, 2, 1]);
    assert.deepEqual([await api.has(configMap("added")), await api.has(configMap("pruned"))], [true, false]);

    const second = app.proxy.inject({ match, fault: oncePerPath(fault) });
    await app.delete();
    assert.deepEqual([await api.get(web(2)), await api.list("v1 Pod"), await api.record()], [
      undefined,
      [],
      undefined,
    ]);
    assert.ok(first.hits > 0 && second.hits > 0);
  });
}

appTest("a deploy waits as long as Retry-After says", async (app) => {
  const fault = { type: "refuse", status: 429, retryAfter: 1 };
  app.proxy.inject({ path: "/services", match: isWrite, times: 1, fault });
  await app.deploy([plainService("web")]);
  const [refused, repeated] = app.proxy.requests.filter((request) => isWrite(request) && /services/.test(request.path));
  assert.ok(repeated.start - refused.start >= 1000);
});

appTest("a stalled list and a stalled write are given up and repeated", async (app, api, t) => {
  const stalls = [
    app.proxy.inject({ method: "GET", path: "/services", times: 1, fault: { type: "stall", when: "mid-body" } }),
    app.proxy.inject({ path: "/services", match: isWrite, times: 1, fault: { type: "stall", when: "after" } }),
  ];
  const args = ["deploy", "-a", "shop", "-f", t.write("app.yml", plainService("web")), "--yes", "--request-timeout=3s"];
  const { code, stderr } = await t.kapp(args, { env: { KUBECONFIG: app.proxy.kubeconfig } });
  assert.deepEqual([code, ...stalls.map(({ hits }) => hits)], [0, 1, 1], stderr);
  assert.ok(await api.has(plainService("web")));
});

appTest(
  "a list that keeps failing stops a deploy, a delete and an inspect, and is never an empty one",
  async (app, api) => {
    await app.deploy([configMap("kept"), plainService("web")]);
    for (const status of [400, 401]) {
      const rule = app.proxy.inject({ method: "GET", path: /\/services$/, fault: { type: "refuse", status } });
      const words = /Listing services/;
      await app.refuses(app.deploy([configMap("kept"), plainService("web")]), words);
      await app.refuses(app.deploy([configMap("kept")]), words);
      await app.refuses(app.delete(), words);
      await fails(app.inspect(), words);
      rule.remove();
    }
    assert.ok(await api.has(plainService("web")));
  },
);

appTest("a kind that may not be listed is not forgotten, so its objects are pruned later", async (app) => {
  await app.deploy([configMap("kept"), plainService("web")]);
  const forbid = () => app.proxy.inject({ method: "GET", path: /\/services$/, fault: { type: "refuse", status: 403 } });
  const rule = forbid();
  await app.deploy([configMap("kept", { data: { changed: "yes" } })]);
  assert.match(app.said, /Service/i);
  rule.remove();
  assert.deepEqual(await app.diff([configMap("kept", { data: { changed: "yes" } })]), ["delete Service/web"]);

  forbid();
  await app.refuses(app.delete(), /Could not list every Service/);
});

appTest("a delete whose last look for leftovers fails keeps the app's record", async (app, api) => {
  await app.deploy([plainService("web")]);
  const hasDeleted = () => app.writes.includes("DELETE services/web");
  const match = (request) => !isWatch(request) && hasDeleted();
  const rule = app.proxy.inject({ method: "GET", path: /\/services$/, match, fault: { type: "refuse", status: 400 } });
  await fails(app.delete(), /answered 400/);
  const { lastChange, lock } = await api.record();
  assert.deepEqual([lastChange.successful, lock], [false, undefined]);
  rule.remove();
  await app.delete();
  assert.equal(await api.record(), undefined);
});
