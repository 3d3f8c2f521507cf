import assert from "node:assert/strict";
import { ConnectionError } from "../../lib/kube/errors.ts";
import * as known from "../../lib/kube/known_types.ts";
import { clusterTest } from "../support/cluster.ts";
import { until } from "../support/until.ts";
import { configMap, createConfigMaps, mine, names, open, openProxied } from "./kube_helpers.ts";

const { CONFIG_MAP, NAMESPACE, POD } = known;

function pod(t, name, spec = {}) {
  const containers = [{ name: "main", image: "app", command: ["sh", "-c", "echo one; echo twö"] }];
  return { apiVersion: "v1", kind: "Pod", metadata: { name, namespace: t.namespace }, spec: { containers, ...spec } };
}

for (const http1 of [false, true]) {
  clusterTest(`objects are written and read over HTTP/${http1 ? "1.1" : "2"}, under a path prefix`, async (t) => {
    const { cluster, proxy } = await openProxied(t, { proxy: { http1, pathPrefix: "/k8s/local" } });
    const name = { namespace: t.namespace, name: "a" };
    const created = await cluster.create(CONFIG_MAP, configMap(t, "a", { data: { text: "größe 😀" } }));
    assert.equal(created.metadata.managedFields[0].manager, "kapp");
    assert.equal(created.data.text, "größe 😀");
    await cluster.update(CONFIG_MAP, { ...created, data: { n: "1" } });
    await assert.rejects(cluster.update(CONFIG_MAP, created), { code: 409, reason: "Conflict" });
    const patched = await cluster.patch(CONFIG_MAP, name, { operations: [{ op: "add", path: "/data/n", value: "2" }] });
    assert.deepEqual(await cluster.get(CONFIG_MAP, name), patched);
    assert.deepEqual((await cluster.list(CONFIG_MAP, mine(t))).items, [patched]);
    const { data: _, ...bare } = patched;
    assert.deepEqual(await cluster.get(CONFIG_MAP, name, { metadataOnly: true }), bare);
    assert.deepEqual((await cluster.list(CONFIG_MAP, { ...mine(t), metadataOnly: true })).items, [bare]);
    assert.equal(await cluster.get(CONFIG_MAP, { ...name, name: "a?b#c" }), undefined);
    assert.equal(await cluster.get({ ...CONFIG_MAP, apiVersion: "unserved.test/v1" }, name), undefined);
    assert.equal(proxy.requests.length, 10);
    assert.equal(proxy.requests.at(-1).connection, 1);

    const together = await Promise.all(Array.from({ length: 20 }, () => cluster.get(CONFIG_MAP, name)));
    assert.deepEqual(together, Array(20).fill(patched));
    cluster.close();
    await assert.rejects(cluster.get(CONFIG_MAP, name), ConnectionError);
  });
}

clusterTest("dry runs store nothing, and bring warnings, causes and exact integers", async (t) => {
  const cluster = await open(t);
  const warnings = [];
  const odd = { ...configMap(t, "a"), one: 1, twö: 2 };
  await cluster.create(CONFIG_MAP, odd, { dryRun: true, onWarning: (text) => warnings.push(text) });
  assert.deepEqual(warnings, ['unknown field "one"', 'unknown field "twö"']);
  await assert.rejects(cluster.create(CONFIG_MAP, odd, { dryRun: true, fieldValidation: "Strict" }), { code: 400 });
  const invalid = await cluster.create(CONFIG_MAP, configMap(t, "A"), { dryRun: true }).catch((error) => error);
  assert.deepEqual([invalid.code, invalid.causes[0].field], [422, "metadata.name"]);
  const big = pod(t, "p", { terminationGracePeriodSeconds: 9007199254740993n });
  assert.equal(
    (await cluster.create(POD, big, { dryRun: true })).spec.terminationGracePeriodSeconds,
    9007199254740993n,
  );

  const { metadata } = await cluster.create(CONFIG_MAP, configMap(t, "kept"));
  await cluster.delete(CONFIG_MAP, metadata, { dryRun: true });
  assert.deepEqual(names((await cluster.list(CONFIG_MAP, mine(t))).items), ["kept"]);
});

clusterTest("delete tells what is gone from what is still terminating", async (t) => {
  const cluster = await open(t);
  const make = async (kind, body) => {
    const type = (await cluster.discover()).find("v1", kind);
    const { metadata } = await cluster.create(type, { ...body, apiVersion: "v1", kind });
    return (options) => cluster.delete(type, metadata, { uid: metadata.uid, ...options });
  };
  const metadata = { name: "a", namespace: t.namespace };
  const plain = await make("ConfigMap", { metadata });
  assert.equal(await plain({ uid: crypto.randomUUID() }), undefined);
  await assert.rejects(plain({ resourceVersion: "1" }), { code: 409 });
  assert.ok(await cluster.get(CONFIG_MAP, metadata));
  assert.deepEqual([await plain(), await plain()], [undefined, undefined]);

  // These are answered with the object, although it is gone.
  assert.equal(await (await make("ServiceAccount", { metadata }))(), undefined);
  assert.equal(await (await make("Service", { metadata, spec: { ports: [{ port: 80 }] } }))(), undefined);
  assert.equal(await (await make("Pod", pod(t, "unscheduled", { nodeSelector: { no: "node" } })))(), undefined);

  const graceful = await make("Pod", pod(t, "graceful", { nodeName: "no-such-node" }));
  const held = await make("ConfigMap", { metadata: { ...metadata, finalizers: ["example.com/hold"] } });
  const namespace = await make("Namespace", { metadata: { name: `${t.namespace}-b` } });
  for (const remove of [graceful, held, held, namespace]) assert.ok((await remove()).metadata.deletionTimestamp);
  await cluster.patch(CONFIG_MAP, metadata, { operations: [{ op: "remove", path: "/metadata/finalizers" }] });
});

clusterTest("an update finds a deleted object missing, and a recreated one in conflict", async (t) => {
  const cluster = await open(t);
  const metadata = { name: "a", namespace: t.namespace };
  for (const [kind, rest] of [["ConfigMap", {}], ["Service", { spec: { ports: [{ port: 80 }] } }]]) {
    const type = (await cluster.discover()).find("v1", kind);
    const create = () => cluster.create(type, { apiVersion: "v1", kind, metadata, ...rest });
    const old = await create();
    await cluster.delete(type, metadata);
    await assert.rejects(cluster.update(type, old), { code: 404, message: `${type.plural} "a" not found` });
    await create();
    await assert.rejects(cluster.update(type, old), { code: 409 });
  }
});

clusterTest("a list takes one compressed round trip, and a limit stops after a page", async (t) => {
  const all = await createConfigMaps(t, 30);
  const { cluster, proxy } = await openProxied(t);
  assert.deepEqual(names((await cluster.list(CONFIG_MAP, mine(t))).items), all);
  const page = await cluster.list(CONFIG_MAP, { ...mine(t), limit: 7 });
  assert.deepEqual([names(page.items), page.more], [all.slice(0, 7), true]);
  assert.deepEqual(proxy.requests.map(({ headers }) => headers["accept-encoding"]), ["gzip", "gzip"]);

  proxy.inject({ match: ({ headers }) => headers.accept.includes("as="), fault: { type: "refuse", status: 406 } });
  const { items } = await cluster.list(CONFIG_MAP, { ...mine(t), metadataOnly: true });
  assert.deepEqual([items.length, Object.keys(items[0])], [30, ["apiVersion", "kind", "metadata"]]);
});

clusterTest("discovery takes two requests however many ask, and the older walk finds the same", async (t) => {
  const { cluster, proxy } = await openProxied(t);
  const [found] = await Promise.all([cluster.discover(), cluster.discover()]);
  assert.equal(await cluster.discover(), found);
  await Promise.all([cluster.discover({ refresh: true }), cluster.discover({ refresh: true })]);
  assert.deepEqual(proxy.requests.map(({ path }) => path).sort(), ["/api", "/api", "/apis", "/apis"]);
  assert.equal(found.preferred("autoscaling/HorizontalPodAutoscaler").apiVersion, "autoscaling/v2");
  for (const { verbs: _, ...type } of Object.values(known)) {
    assert.partialDeepStrictEqual(found.find(type.apiVersion, type.kind), type);
  }

  proxy.inject({ fault: { type: "hook", run: ({ headers }) => headers.accept = "application/json" } });
  proxy.inject({ path: "/apis/node.k8s.io/v1", fault: { type: "refuse", status: 503 } });
  const walked = await cluster.discover({ refresh: true });
  assert.ok(walked.broken.includes("node.k8s.io/v1"));
  assert.equal(proxy.requests.filter(({ status }) => status === 503).length, 1);
  const builtIn = ({ types }) =>
    types.filter(({ apiVersion }) => !apiVersion.includes(".")).map((type) => ({
      ...type,
      verbs: type.verbs.toSorted(),
    }));
  assert.deepEqual(builtIn(walked), builtIn(found));
}, { since: "1.27" });

clusterTest("logs come line by line, followed or not", async (t) => {
  const cluster = await open(t);
  const { metadata } = await cluster.create(POD, pod(t, "p"));
  const read = (options) => Array.fromAsync(cluster.logs(metadata, { container: "main", ...options }));
  await until("the pod has logged", async () => (await read({})).length > 0);
  assert.deepEqual(await read({ follow: true }), ["one", "twö"]);
  assert.deepEqual(await read({ tailLines: 1 }), ["twö"]);
  await assert.rejects(read({ container: "other", follow: true }), { code: 400 });
});

clusterTest("debug lines time each request, without bodies or credentials", async (t) => {
  const lines = [];
  const { cluster } = await openProxied(t, { onDebug: (line) => lines.push(line.replace(/\d+ms$/, "Nms")) });
  await cluster.create(CONFIG_MAP, configMap(t, "a", { data: { password: "hunter2" } }));
  await cluster.get(NAMESPACE, { name: "absent" });
  assert.deepEqual(lines, [
    `POST /api/v1/namespaces/${t.namespace}/configmaps: 201 in Nms`,
    "GET /api/v1/namespaces/absent: 404 in Nms",
  ]);
});
