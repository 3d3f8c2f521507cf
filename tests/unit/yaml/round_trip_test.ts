import assert from "node:assert/strict";
import * as fc from "fast-check";
import { parseJson, stringifyJson } from "../../../lib/base/json.ts";
import { readYamlDocuments, readYamlValue, YamlError } from "../../../lib/yaml/read.ts";
import { writeYaml } from "../../../lib/yaml/write.ts";
import { awkwardText, jsonValues } from "./arbitraries.ts";

const SEEDED = { seed: 20240301, numRuns: 400 };
const anyValue = fc.oneof(
  jsonValues(fc.oneof(awkwardText, fc.string({ unit: "binary" }), fc.constantFrom("a\u2028b", "\x85", "__proto__"))),
  fc.double({ noNaN: true, min: 2 ** -1000, max: 2 ** 53 - 1 }),
  fc.bigInt({ min: 2n ** 53n, max: 2n ** 63n - 1n }),
);

function property(name, arbitrary, predicate) {
  Deno.test(name, () => fc.assert(fc.property(arbitrary, predicate), SEEDED));
}

property("what is written reads back the same", anyValue, (value) => {
  assert.deepEqual(readYamlValue(writeYaml({ value })), { value });
});

property("CRLF line ends change nothing", anyValue, (value) => {
  assert.deepEqual(readYamlValue(writeYaml({ value }).replaceAll("\n", "\r\n")), { value });
});

const sparse = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 5 },
    fc.constantFrom(null, "text\n-\n"),
    fc.array(tie("value"), { maxLength: 3 }),
    fc.record({ a: tie("value"), b: tie("value") }, { noNullPrototype: true }),
  ),
})).value;

property("a null may be left blank, as templates leave it", sparse, (value) => {
  assert.deepEqual(readYamlValue(writeYaml([value, value]).replaceAll(" null\n", "\n")), [value, value]);
});

property("a stream keeps every document, and knows its line", fc.array(anyValue, { maxLength: 4 }), (values) => {
  const text = values.map((value) => `---\n${writeYaml({ first: 1, value })}`).join("");
  const documents = readYamlDocuments(text);
  assert.deepEqual(documents.map(({ value }) => value.value), values);
  for (const { line, lineOf } of documents) {
    assert.equal(text.split("\n")[line - 1], "first: 1");
    assert.equal(lineOf(["value"]), line + 1);
  }
});

property("a JSON stream reads as JSON does", fc.array(anyValue, { maxLength: 3 }), (values) => {
  const texts = values.map((value) => stringifyJson({ value }));
  assert.deepEqual(readYamlDocuments(texts.join("")).map(({ value }) => value), texts.map(parseJson));
});

property("any text is read or refused with a YamlError", awkwardText, (text) => {
  try {
    for (const { lineOf, line } of readYamlDocuments(text)) assert.ok(lineOf(["x", 0]) >= line);
  } catch (error) {
    assert.ok(error instanceof YamlError, error);
  }
});
