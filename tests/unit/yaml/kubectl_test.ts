/** kubectl reads and writes with go-yaml v2, so it is the reference for both directions. No cluster is involved. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fc from "fast-check";
import { readYamlValue } from "../../../lib/yaml/read.ts";
import { writeYaml } from "../../../lib/yaml/write.ts";
import { ensurePrograms } from "../../../scripts/sandbox/programs.ts";
import { jsonValues, numberLike } from "./arbitraries.ts";

const HEADER = { apiVersion: "example.com/v1", kind: "Sample", metadata: { name: "sample" } };

async function throughKubectl(input: string, format: string) {
  const { kubectl } = await ensurePrograms(["kubectl"]);
  const args = ["patch", "--local", "-f", "-", "--type=merge", "-p", "{}", "-o", format];
  return execFileSync(kubectl, args, { input, encoding: "utf8", env: { KUBECONFIG: "/dev/null" }, maxBuffer: 2 ** 26 });
}

Deno.test("writeYaml() gives kubectl's bytes", async () => {
  const object = { ...HEADER, values: await fc.sample(jsonValues(), { seed: 1, numRuns: 1000 }) };
  assert.deepEqual(writeYaml(object).split("\n"), (await throughKubectl(JSON.stringify(object), "yaml")).split("\n"));
});

Deno.test("readYamlValue() resolves scalars as kubectl does", async () => {
  const scalars = (await fc.sample(numberLike, { seed: 2, numRuns: 2000 })).filter((text) =>
    !/^[ :]|^- |:( |$)/.test(text)
  );
  const text = `${writeYaml(HEADER)}values:\n${scalars.map((scalar) => `- ${scalar}\n`).join("")}`;
  const expected = JSON.parse(await throughKubectl(text, "json")).values;
  // Passing through JSON on both sides makes -0 and 0 the same.
  const comparable = (values) => values.map((value, i) => [scalars[i], JSON.stringify(value)]);
  assert.deepEqual(comparable(readYamlValue(text).values), comparable(expected));
});
