import assert from "node:assert/strict";
import { checkAllowed, missingFields, place, withoutDuplicates } from "../../../lib/prepare/placement.ts";
import { configMap } from "../../support/manifests.ts";

const inside = (namespace, options) => configMap("a", { meta: namespace ? { namespace } : {}, ...options });
const read = (resource, document = 1) => ({ resource, origin: { source: "stdin", document } });

const placements = [
  ["fills in the default", "", {}, "home"],
  ["keeps the manifest's", "own", {}, "own"],
  ["overwrites it with --into-ns", "own", { intoNamespace: "into" }, "into"],
  ["maps the default", "", { mapNamespaces: { home: "b" } }, "b"],
  ["maps after --into-ns, and only once", "own", { intoNamespace: "a", mapNamespaces: { a: "b", b: "c" } }, "b"],
  ["takes a cluster-scoped object's away", "own", { namespaced: false, mapNamespaces: { a: "b" } }, undefined],
];
for (const [name, written, options, expected] of placements) {
  Deno.test(`place() ${name}`, () => {
    assert.deepEqual(place(inside(written), { namespace: "home", namespaced: true, ...options }), inside(expected));
  });
}

Deno.test("place() refuses an unmapped namespace, even one named like a property of every object", () => {
  const options = { namespace: "home", namespaced: true, mapNamespaces: { a: "b" } };
  assert.throws(() => place(inside("constructor"), options), /mapped namespace for 'constructor'/);
});

const allowances = [
  ["the default namespace", "home", {}, true],
  ["another namespace", "b", {}, false],
  ["a listed namespace", "b", { namespaces: ["b"] }, true],
  ["a mapping's target", "mapped", {}, true],
  ["any namespace with --allow-all-ns", "b", { allNamespaces: true }, true],
  [
    "an unlisted namespace, although --allow-all-ns is given too",
    "b",
    { allNamespaces: true, namespaces: ["c"] },
    false,
  ],
  ["a cluster-scoped object", "", { allNamespaces: true }, false],
  ["a cluster-scoped object with --allow-cluster", "", { cluster: true }, true],
];
for (const [name, namespace, allow, allowed] of allowances) {
  Deno.test(`checkAllowed() ${allowed ? "allows" : "refuses"} ${name}`, () => {
    const settings = { namespace: "home", mapNamespaces: { b: "mapped" }, allow: { namespaces: [], ...allow } };
    (allowed ? assert.doesNotThrow : assert.throws)(
      () => checkAllowed([read(inside(namespace))], settings),
      /stdin doc 1/,
    );
  });
}

Deno.test("withoutDuplicates() keeps the first of equal copies, and refuses differing ones", () => {
  const kept = withoutDuplicates([read(inside("x"), 1), read(inside("y"), 2), read(inside("x"), 3)]);
  assert.deepEqual(kept.map(({ origin }) => origin.document), [1, 2]);
  assert.throws(() => withoutDuplicates([read(inside("x")), read(inside("x", { data: {} }))]), /different content/);
});

Deno.test("missingFields() reports each empty field, and takes generateName for a name", () => {
  assert.equal(missingFields(read({ apiVersion: "", kind: "", metadata: {} })).length, 3);
  assert.deepEqual(missingFields(read(configMap(undefined, { meta: { generateName: "a-" } }))), []);
});
