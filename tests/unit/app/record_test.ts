import assert from "node:assert/strict";
import * as fc from "fast-check";
import { currentFootprint, knownNamespaces, withFootprint } from "../../../lib/app/footprint.ts";
import { activeLock, withLock, withoutLock } from "../../../lib/app/lock.ts";
import {
  inUse,
  NEVER,
  newRecord,
  readRecord,
  timestamp,
  usedKinds,
  withRecordAnnotation,
  withSpec,
  writeRecordSpec,
} from "../../../lib/app/record.ts";

const FRESH = newRecord({ name: "shop", namespace: "home" }, { labelValue: "17", qualified: false });
const stored = (spec) => ({ ...FRESH.object, data: { spec } });

Deno.test("a new record is written as Carvel kapp writes one", () => {
  assert.equal(
    FRESH.object.data.spec,
    `{"labelKey":"kapp.k14s.io/app","labelValue":"17","lastChange":{"startedAt":"${NEVER}","finishedAt":"${NEVER}"},"usedGKs":[]}`,
  );
});

Deno.test("a qualified record reads back under the app's plain name", () => {
  const { object } = newRecord(FRESH.app, { labelValue: "17", qualified: true });
  assert.deepEqual([object.metadata.name, readRecord(object).app], ["shop.apps.k14s.io", FRESH.app]);
});

Deno.test("readRecord() takes keys in any case, and tells unknown kinds from none", () => {
  const kinds = (rest) => usedKinds(readRecord(stored(`{"LABELKEY":"k","labelvalue":"v"${rest}}`)).spec);
  assert.deepEqual(
    ["", ',"usedGKs":null', ',"usedGKs":[]', ',"UsedGks":[{"group":"apps","kind":"Deployment"}]'].map(kinds),
    [
      undefined,
      undefined,
      [],
      ["apps/Deployment"],
    ],
  );
});

Deno.test("readRecord() refuses what names no label, which would select everything", () => {
  for (const spec of [undefined, "", "{", "null", "[]", "{}", '{"labelKey":"k"}', '{"labelKey":"k","labelValue":17}']) {
    assert.throws(() => readRecord(stored(spec)), /ConfigMap 'shop' did not contain parseable app metadata/);
  }
});

Deno.test("a record reads back as it was written", async () => {
  const text = fc.string({ minLength: 1 });
  const some = (item) => fc.array(item, { minLength: 1, maxLength: 3 });
  const lastChange = fc.record(
    { startedAt: text, finishedAt: text, successful: fc.boolean(), description: text, namespaces: some(text) },
    { requiredKeys: ["startedAt", "finishedAt"] },
  );
  const spec = fc.record({
    labelKey: text,
    labelValue: text,
    lastChangeName: text,
    lastChange,
    usedGVs: some(fc.record({ Group: fc.string(), Version: text })),
    usedGKs: fc.array(fc.record({ Group: fc.string(), Kind: text })),
  }, { requiredKeys: ["labelKey", "labelValue", "lastChange"] });
  const property = fc.property(spec, (value) => {
    assert.equal(writeRecordSpec(value), JSON.stringify(value));
    assert.equal(JSON.stringify(readRecord(stored(writeRecordSpec(value))).spec), JSON.stringify(value));
  });
  await fc.assert(property, { seed: 1 });
});

Deno.test("inUse() sorts by group and name run together, so core kinds come first and core v1 last", () => {
  const kinds = [["v1", "Service"], ["apps/v1", "Deployment"], ["v1", "Service"], ["batch/v1", "Job"]];
  const { usedGVs, usedGKs } = inUse(kinds.map(([apiVersion, kind]) => ({ apiVersion, kind })), {
    usedGKs: [{ Group: "", Kind: "Pod" }],
  });
  assert.deepEqual(usedGVs.map(({ Group }) => Group), ["apps", "batch", ""]);
  assert.deepEqual(usedGKs.map(({ Kind }) => Kind), ["Pod", "Service", "Deployment", "Job"]);
  assert.deepEqual(inUse([]), { usedGVs: undefined, usedGKs: undefined });
});

Deno.test("timestamp() drops trailing zeros from the fraction only", () => {
  for (const text of ["2030-01-10T10:10:00Z", "2030-01-10T10:10:10.1Z", "2030-01-10T10:10:10.001Z"]) {
    assert.equal(timestamp(Date.parse(text)), text);
  }
});

Deno.test("a footprint is out of date after a change that did not write it, but still names namespaces", () => {
  const ours = withFootprint(FRESH, { namespaces: ["a"] });
  const theirs = withSpec(ours, {
    lastChange: { startedAt: timestamp(0), finishedAt: NEVER, namespaces: ["(cluster)", "b"] },
  });
  assert.deepEqual([currentFootprint(ours).namespaces, currentFootprint(theirs)], [["a"], undefined]);
  assert.deepEqual(knownNamespaces(theirs), ["a", "b"]);
});

Deno.test("a lock lasts 30 seconds from its renewal, and a damaged one holds nothing", () => {
  const locked = withLock(FRESH, { id: "1", holder: "ci", since: timestamp(0) }, 0);
  assert.deepEqual([activeLock(locked, 29_999).holder, activeLock(locked, 30_000)], ["ci", undefined]);
  assert.deepEqual(withoutLock(locked), FRESH);
  for (const text of ["", "{", "null", '{"id":"1"}']) {
    assert.equal(activeLock(withRecordAnnotation(FRESH, "kapp-deno/lock", text), 0), undefined);
  }
});
