import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { writeOperations, writeYaml } from "../../../lib/yaml/write.ts";

const long = "abcdefghi ".repeat(9).trim();
const cases = [
  ["sorts digits as numbers", { a10: 1, a2: 1, aB: 1, a_b: 1 }, "a_b: 1\na2: 1\na10: 1\naB: 1\n"],
  ["keeps a list at its key's column", { a: [[1, 2], { b: [], c: {} }] }, "a:\n- - 1\n  - 2\n- b: []\n  c: {}\n"],
  ["leaves out undefined", { a: undefined, b: { c: undefined } }, "b: {}\n"],
  ["quotes other types", ["n", "010", "1:30", "2024-1-2", ""], '- "n"\n- "010"\n- "1:30"\n- "2024-1-2"\n- ""\n'],
  ["leaves near misses plain", ["2023-02-29", "1e999", "<<", "-x"], "- 2023-02-29\n- 1e999\n- <<\n- -x\n"],
  ["single-quotes indicators", ["a: b", "'x", "-"], "- 'a: b'\n- '''x'\n- '-'\n"],
  ["escapes what drives a terminal", "\x1b[2J\x9b😀", '"\\e[2J\\x9B\\U0001F600"\n'],
  ["marks a block's indent and ending", [" a\nb", "a\n", "a\n\n"], "- |2-\n   a\n  b\n- |\n  a\n- |+\n  a\n\n"],
  ["folds past column 80", { k: long }, `k: ${long.slice(0, 79)}\n  abcdefghi\n`],
  ["writes a long key after '?'", { ["k".repeat(129)]: [1] }, `? ${"k".repeat(129)}\n: - 1\n`],
  ["writes numbers", [1e6, 1234567.5, 1e-7, 2n ** 62n], "- 1000000\n- 1.2345675e+06\n- 1e-07\n- 4611686018427387904\n"],
];
for (const [name, value, expected] of cases) {
  Deno.test(`writeYaml() ${name}`, () => assert.equal(writeYaml(value), expected));
}

const md5 = (text) => createHash("md5").update(text).digest("hex");

Deno.test("writeOperations() gives the hashes that Carvel kapp stores", () => {
  const path = "/metadata/annotations";
  assert.equal(md5(writeOperations([])), "58e0494c51d30eb3494f7c9198986bb9");
  assert.equal(
    md5(writeOperations([{ type: "test", path, value: {} }, { type: "remove", path }])),
    "c6e94dc94aed3401b5d0f26ed6c0bff3",
  );
});

const values = [
  ["an absent value", { absent: true }, "absent: true\n"],
  ["null", { value: null }, "value: null\n"],
  ["a live integer", { value: 67108864 }, "value: 67108864\n"],
  [
    "a manifest's numbers",
    { value: [999999, 1e6, 0.0001], doubles: true },
    "value:\n  - 999999\n  - 1e+06\n  - 0.0001\n",
  ],
  ["a 64-bit integer as a double", { value: 2n ** 53n + 1n, doubles: true }, "value: 9.007199254740992e+15\n"],
  ["U+2028 as a line break", { value: "a\u2028b" }, "value: 'a\u2028    b'\n"],
  ["everything escaped after a byte order mark", { value: "\ufeffa b" }, 'value: "\\uFEFF\\x61\\x20\\x62"\n'],
];
for (const [name, operation, expected] of values) {
  Deno.test(`writeOperations() writes ${name}`, () => {
    assert.equal(
      writeOperations([{ type: "test", path: "/a", ...operation }]),
      `- type: test\n  path: /a\n  ${expected}`,
    );
  });
}
