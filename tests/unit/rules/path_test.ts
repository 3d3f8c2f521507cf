import assert from "node:assert/strict";
import { copyAt, mapsAt, removeAt } from "../../../lib/resource/path.ts";
import { loadRegexEngine } from "../../../lib/base/regex.ts";
import { frozen } from "../diff/support.ts";

await loadRegexEngine();

const EACH = { allIndexes: true };

const copies = frozen([
  ["takes the first source that has the key", { a: 0 }, ["a"], [{}, { a: 1 }, { a: 2 }], { a: 1 }],
  ["copies an explicit null", { a: 0 }, ["a"], [{ a: null }, { a: 2 }], { a: null }],
  ["creates parents for a value", { a: null }, ["a", "b", "c"], [{ a: { b: { c: 1 } } }], { a: { b: { c: 1 } } }],
  ["creates no parent without a value", {}, ["a", "b"], [{ a: {} }], {}],
  ["creates nothing before a list part", {}, ["a", "l", EACH, "b"], [{ a: { l: [{ b: 1 }] } }], {}],
  ["visits only the target's items", { l: [{}] }, ["l", EACH, "b"], [{ l: [{ b: 1 }, { b: 2 }] }], { l: [{ b: 1 }] }],
  ["ignores an index out of range", { l: [{}] }, ["l", { index: 1 }, "b"], [{ l: [{}, { b: 2 }] }], { l: [{}] }],
  ["matches a regex in each source", {}, [{ regex: "^x" }], [{ x1: 1, y: 1 }, { x1: 2, x2: 2 }], { x1: 1, x2: 2 }],
  ["finds nothing inherited", {}, ["constructor"], [{}], {}],
]);
for (const [name, target, path, sources, expected] of copies) {
  Deno.test(`copyAt() ${name}`, () => assert.deepEqual(copyAt(target, path, { sources }), expected));
}

Deno.test("copyAt() treats __proto__ as data", () => {
  const text = '{"__proto__":{"a":1}}';
  assert.equal(JSON.stringify(copyAt({}, ["__proto__", "a"], { sources: [JSON.parse(text)] })), text);
});

const removals = frozen([
  ["leaves an emptied map", { a: { b: 1 } }, ["a", "b"], { a: {} }],
  ["passes over what is not a map", { l: ["x", { b: 1 }] }, ["l", EACH, "b"], { l: ["x", {}] }],
  ["takes a regex as unanchored", { abc: 1, d: 2 }, [{ regex: "b" }], { d: 2 }],
  ["takes dots literally", { "a.b": 1, a: { b: 1 } }, ["a.b"], { a: { b: 1 } }],
]);
for (const [name, root, path, expected] of removals) {
  Deno.test(`removeAt() ${name}`, () => assert.deepEqual(removeAt(root, path), expected));
}

Deno.test("mapsAt() creates missing and null maps, except before a list part", () => {
  const root = { spec: { claims: [{ metadata: null }, {}] } };
  for (const map of mapsAt(root, ["spec", "claims", EACH, "metadata", "labels"], { create: true })) map.app = "1";
  assert.deepEqual(mapsAt(root, ["other", "claims", EACH, "metadata"], { create: true }), []);
  assert.deepEqual(mapsAt(root, ["spec", "selector"]), []);
  const labelled = { metadata: { labels: { app: "1" } } };
  assert.deepEqual(root, { spec: { claims: [labelled, labelled] } });
});

Deno.test("a value of the wrong shape is an error that names its place", () => {
  assert.throws(
    () => mapsAt({ a: [{ b: "x" }] }, ["a", EACH, "b"]),
    /Expected a\[\*\]\.b to be a map, but found a string/,
  );
  assert.throws(() => copyAt({ a: {} }, ["a", EACH, "b"], { sources: [{ a: [] }] }), /Expected a to be a list/);
});
