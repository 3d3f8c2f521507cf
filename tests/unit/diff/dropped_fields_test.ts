import assert from "node:assert/strict";
import { droppedFields } from "../../../lib/diff/dropped_fields.ts";

const policy = { retention: { whenDeleted: "Delete" } };
const cases = [
  ["names a dropped map once", { manifest: policy, predicted: {} }, ["spec.retention"]],
  ["looks into lists", { manifest: { items: [{ a: 1 }] }, predicted: { items: [{}] } }, ["spec.items[0].a"]],
  [
    "leaves a list that admission changed",
    { manifest: { items: [{ a: 1 }] }, predicted: { items: [{}, { a: 1 }] } },
    [],
  ],
  ["leaves empty values", { manifest: { a: false, b: 0, c: "", d: null, e: [], f: { g: {} } }, predicted: {} }, []],
  ["knows that hostUsers asks with false", { manifest: { hostUsers: false }, predicted: {} }, ["spec.hostUsers"]],
  ["leaves a rewritten value", { manifest: { cpu: "1000m" }, predicted: { cpu: "1" } }, []],
  ["leaves what came from the live object", { manifest: {}, sent: policy, predicted: {} }, []],
  ["leaves what a rule took out", { manifest: policy, sent: {}, predicted: {} }, []],
  ["leaves custom resources", { apiVersion: "shop.example/v1", manifest: policy, predicted: {} }, []],
];
for (const [name, { apiVersion = "apps/v1", manifest, sent = manifest, predicted }, expected] of cases) {
  Deno.test(`droppedFields() ${name}`, () => {
    const object = (spec) => ({ apiVersion, kind: "Thing", metadata: { name: "one" }, spec });
    assert.deepEqual(droppedFields(object(manifest), { sent: object(sent), predicted: object(predicted) }), expected);
  });
}
