// Whole deploys and deletes whose lists, watches and dry runs go wrong.
import assert from "node:assert/strict";
import { connect } from "../../lib/kube/connect.ts";
import { inspect } from "../../lib/workflow/inspect.ts";
import { isWatch, isWrite } from "../../scripts/sandbox/fault_rules.ts";
import { appTest, fails } from "./safety_helpers.ts";
import { configMap, deployment, service } from "./safety_objects.ts";

const web = (tag) => deployment("web", { container: { image: `example.test/app:${tag}` } });
const POD = { apiVersion: "v1", kind: "Pod", metadata: {} };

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
  appTest(`an update and a delete ride out ${name}`, async (app, others) => {
    await app.deploy([web(1), configMap("pruned")]);
    const first = app.proxy.inject({ match, fault: oncePerPath(fault) });
    await app.deploy([web(2), configMap("added")]);
    first.remove();
    const { metadata, status } = await others.get(web(2));
    assert.deepEqual([metadata.generation, status.observedGeneration, status.updatedReplicas], [2, 2, 1]);
    assert.deepEqual([await others.has(configMap("added")), await others.has(configMap("pruned"))], [true, false]);

    const second = app.proxy.inject({ match, fault: oncePerPath(fault) });
    await app.delete();
    assert.deepEqual([await others.get(web(2)), await others.list(POD), await others.record()], [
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
  await app.deploy([service("web")]);
  const [refused, repeated] = app.proxy.requests.filter((request) => isWrite(request) && /services/.test(request.path));
  assert.ok(repeated.start - refused.start >= 1000);
});

appTest("a stalled list and a stalled write are given up and repeated", async (app, others, t) => {
  const stalls = [
    app.proxy.inject({ method: "GET", path: "/services", times: 1, fault: { type: "stall", when: "mid-body" } }),
    app.proxy.inject({ path: "/services", match: isWrite, times: 1, fault: { type: "stall", when: "after" } }),
  ];
  const args = ["deploy", "-a", "shop", "-f", t.write("app.yml", service("web")), "--yes", "--request-timeout=3s"];
  const { code, stderr } = await t.kapp(args, { env: { KUBECONFIG: app.proxy.kubeconfig } });
  assert.deepEqual([code, ...stalls.map(({ hits }) => hits)], [0, 1, 1], stderr);
  assert.ok(await others.has(service("web")));
});

appTest(
  "a list that keeps failing stops a deploy, a delete and an inspect, and is never an empty one",
  async (app, others, t) => {
    await app.deploy([configMap("kept"), service("web")]);
    for (const status of [400, 401]) {
      const rule = app.proxy.inject({ method: "GET", path: /\/services$/, fault: { type: "refuse", status } });
      const words = /Listing services/;
      await app.refuses(app.deploy([configMap("kept"), service("web")]), words);
      await app.refuses(app.deploy([configMap("kept")]), words);
      await app.refuses(app.delete(), words);
      const cluster = await connect({ env: { KUBECONFIG: app.proxy.kubeconfig } });
      t.defer(() => cluster.close());
      await fails(inspect(cluster, { app: app.ref }), words);
      rule.remove();
    }
    assert.ok(await others.has(service("web")));
  },
);

appTest("a kind that may not be listed is not forgotten, so its objects are pruned later", async (app) => {
  await app.deploy([configMap("kept"), service("web")]);
  const forbid = () => app.proxy.inject({ method: "GET", path: /\/services$/, fault: { type: "refuse", status: 403 } });
  const rule = forbid();
  await app.deploy([configMap("kept", { changed: "yes" })]);
  assert.match(app.said, /Service/i);
  rule.remove();
  assert.deepEqual(await app.diff([configMap("kept", { changed: "yes" })]), ["delete Service/web"]);

  forbid();
  await app.refuses(app.delete(), /Could not list every Service/);
});

appTest("a delete whose last look for leftovers fails keeps the app's record", async (app, others) => {
  await app.deploy([service("web")]);
  const hasDeleted = () => app.writes.includes("DELETE services/web");
  const match = (request) => !isWatch(request) && hasDeleted();
  const rule = app.proxy.inject({ method: "GET", path: /\/services$/, match, fault: { type: "refuse", status: 400 } });
  await fails(app.delete(), /answered 400/);
  const { lastChange, lock } = await others.record();
  assert.deepEqual([lastChange.successful, lock], [false, undefined]);
  rule.remove();
  await app.delete();
  assert.equal(await others.record(), undefined);
});
