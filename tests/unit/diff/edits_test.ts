import assert from "node:assert/strict";
import { markAssigned } from "../../../lib/diff/assigned.ts";
import { comparable, editsBetween, editsStand, jsonPatch } from "../../../lib/diff/edits.ts";
import { managersOf } from "../../../lib/diff/managers.ts";
import { captured, contextWith, object } from "./support.ts";

const cases = [
  ["goes down to the leaves of a new map", {}, { a: { b: 1 } }, [{ path: ["a", "b"], to: 1 }]],
  ["sees an empty map come", {}, { a: {} }, [{ path: ["a"], to: {} }]],
  ["tells null from absent", { a: null }, {}, [{ path: ["a"], from: null }]],
  ["gives an insertion as one edit", [{ a: 1 }], [{ b: 2 }, { a: 1 }], [{ path: [0], to: { b: 2 } }]],
  ["sees a repeated item go", [1, 1], [1], [{ path: [0], from: 1 }]],
  ["sees a change of shape", { a: [] }, { a: {} }, [{ path: ["a"], from: [], to: {} }]],
];
for (const [name, before, after, expected] of cases) {
  Deno.test(`editsBetween() ${name}`, () => assert.deepEqual(editsBetween(before, after), expected));
}

Deno.test("editsStand() allows fewer edits, but no other value at either end", () => {
  const approved = editsBetween({ a: 1, b: 1 }, { a: 2, b: 2, m: { c: 1 } });
  assert.ok(editsStand(editsBetween({ a: 1, b: 2, m: { d: 1 } }, { a: 2, b: 2, m: { c: 1, d: 1 } }), approved));
  assert.ok(!editsStand(editsBetween({ a: 5 }, { a: 2 }), approved));
  assert.ok(!editsStand(editsBetween({ a: 1 }, { a: 3 }), approved));
  assert.ok(!editsStand(editsBetween({ a: 1 }, {}), approved));
});

const live = object(
  "v1/ConfigMap",
  `{metadata: {uid: u, resourceVersion: '1', generation: 1, managedFields: [], labels: {},
    annotations: {kapp.k14s.io/identity: i, kapp.k14s.io/original: o}}, data: {a/b: x, c: z}, status: {a: 1}}`,
);

Deno.test("comparable() leaves only content", () => {
  assert.deepEqual(comparable(live, contextWith().config), object("v1/ConfigMap", "data: {a/b: x, c: z}"));
});

Deno.test("jsonPatch() guards each value, and leaves status and volatile metadata alone", () => {
  const { labels, annotations } = live.metadata;
  const desired = {
    ...object("v1/ConfigMap", "data: {a/b: w, d: v}"),
    metadata: { name: "shop", labels, annotations },
  };
  const patch = jsonPatch(live, desired, { guard: true });
  assert.deepEqual(patch, [
    { op: "test", path: "/data/a~1b", value: "x" },
    { op: "replace", path: "/data/a~1b", value: "w" },
    { op: "test", path: "/data/c", value: "z" },
    { op: "remove", path: "/data/c" },
    { op: "test", path: "/data/d", value: null },
    { op: "add", path: "/data/d", value: "v" },
  ]);
  assert.deepEqual(jsonPatch(live, desired, { guard: false }), patch.filter(({ op }) => op !== "test"));
});

Deno.test("markAssigned() marks what a create invents, and nothing that an update keeps", () => {
  const marked = (name, options) => {
    const { manifest, live } = captured(name);
    const predicted = comparable(live, contextWith().config);
    predicted.metadata.uid = live.metadata.uid;
    const edits = editsBetween(predicted, markAssigned(predicted, { sent: manifest, live: options?.exists && live }));
    return edits.map(({ path, to }) => `${path.slice(-2).join(".")} ${to}`);
  };
  assert.deepEqual(marked("node_port_service"), [
    "metadata.uid (assigned)",
    "spec.clusterIP (assigned)",
    "clusterIPs.0 (assigned)",
    "0.nodePort (assigned)",
  ]);
  assert.ok(marked("job").includes("matchLabels.batch.kubernetes.io/controller-uid (assigned)"));
  assert.equal(marked("pod").length, 3);
  for (const name of ["node_port_service", "job", "pod"]) assert.deepEqual(marked(name, { exists: true }), []);
});

Deno.test("managersOf() names the owners of edited places, other than kapp", () => {
  const { live } = captured("injected_deployment");
  const owners = (...path) =>
    managersOf(live, [{ path: ["spec", "template", "spec", ...path] }]).map(({ manager }) => manager);
  assert.deepEqual(owners("containers", 1, "readinessProbe", "timeoutSeconds"), ["tuner"]);
  assert.deepEqual(owners("nodeSelector", "pool"), ["injector"]);
  assert.deepEqual(owners("containers", 1, "image"), []);
  assert.deepEqual(owners("containers", 0), []);
  assert.match(managersOf(live, [{ path: ["spec", "replicas"] }])[0].manager, /^kubectl/);
});
