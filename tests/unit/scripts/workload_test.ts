import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { loadAll } from "../../../scripts/js_yaml.ts";
import { workload, workloadYaml } from "../../../scripts/workload.ts";

Deno.test("workload() has 800 distinct resources, of which a revision changes 32", () => {
  const [first, second] = [workload(800), workload(800, 2)];
  assert.equal(new Set(first.map(({ kind, metadata }) => `${kind}/${metadata.name}`)).size, 800);
  assert.equal(first.filter((object, index) => !isDeepStrictEqual(object, second[index])).length, 32);
});

Deno.test("workloadYaml() holds the same objects", () =>
  assert.deepEqual(loadAll(workloadYaml(23, 2)), workload(23, 2)));
