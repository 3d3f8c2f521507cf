import assert from "node:assert/strict";
import { differences, disturbed, recreated } from "../../scripts/faults/audit.ts";
import { runSeed } from "../../scripts/faults/seed.ts";
import { clusterTest } from "../support/cluster.ts";
import { kappCommand } from "../support/process.ts";

// `deno task faults` runs 200 of these.
clusterTest("after faults and kill -9, one clean run leaves exactly the manifests", async (t) => {
  const results = await Promise.all([1, 2, 3, 4, 5].map((seed) => runSeed(seed, { ...t, command: kappCommand() })));
  for (const { story, problems, trace } of results) {
    assert.deepEqual(problems, [], [story, ...problems, ...trace].join("\n"));
  }
  assert.ok(results.some(({ kills }) => kills > 0) && results.some(({ faults }) => faults > 0));
});

Deno.test("the fault run's audit notices what is duplicated, lost, wrong, left over or disturbed", () => {
  const map = (name, data, metadata = {}) => ({ kind: "ConfigMap", metadata: { name, ...metadata }, data });
  const versioned = { annotations: { "kapp.k14s.io/versioned": "" } };
  const manifests = [map("env", { a: "1" }, versioned), map("pages", { a: "1" }), map("lost", {})];
  const live = [
    map("env-ver-1", { a: "1" }, versioned),
    map("env-ver-2", { a: "1" }, versioned),
    map("pages", { a: "1", stale: "1" }, { uid: "new" }),
    map("stray", {}, { uid: "stray", resourceVersion: "2" }),
  ];
  assert.deepEqual([
    ...differences(live, manifests),
    ...recreated(live, { first: [map("pages", {}, { uid: "old" })], manifests: [manifests] }),
    ...disturbed(live, [map("stray", {}, { uid: "stray", resourceVersion: "1" })]),
  ], [
    "ConfigMap/env-ver-2 is a duplicate",
    "ConfigMap/pages differs from its manifest",
    "ConfigMap/lost is missing",
    "The app has 0 records",
    "ConfigMap/stray is left over",
    "ConfigMap/pages was deleted on the way",
    "ConfigMap/stray is not the app's, and was changed or deleted",
  ]);
});
