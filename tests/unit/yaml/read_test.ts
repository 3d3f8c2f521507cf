import assert from "node:assert/strict";
import { readYamlDocument, readYamlDocuments, readYamlValue } from "../../../lib/yaml/read.ts";
import { stringSpans } from "../../../lib/yaml/spans.ts";

const values = [
  ["YAML 1.1 booleans", "[y, No, ON, yEs]", [true, false, true, "yEs"]],
  ["Go's numbers", "[010, 0o10, 0x1F, 1_000, 09, 1e3, .5]", [8, 8, 31, 1000, 9, 1000, 0.5]],
  ["dates and times as strings", "[2024-01-02, 12:30]", ["2024-01-02", "12:30"]],
  ["64-bit integers exactly", "[9007199254740993, -9223372036854775808]", [2n ** 53n + 1n, -(2n ** 63n)]],
  ["standard tags", "[!!str 1, !!float 1, !!binary aGk=]", ["1", 1, "hi"]],
  ["a merge over earlier keys", "- &a {x: 1, 80: 1}\n- {x: 2, <<: *a, 80: 3}", [{ x: 1, 80: 1 }, { x: 1, 80: 3 }]],
  ["the first of several merged maps", "<<: [{x: 1}, {x: 2, z: 2}]\nw:", { x: 1, z: 2, w: null }],
  ["a flow list closed at its key's column", "a: [\n  1,\n]", { a: [1] }],
  ["an escaped apostrophe", `["it\\'s \\\\'", it\\'s]`, ["it's \\'", "it\\'s"]],
  ["a template inside a string", "a: x {{ y }}\nb: '{{ z }}'", { a: "x {{ y }}", b: "{{ z }}" }],
  ["JSON indented with tabs", '{\n\t"a": [\n\t\t1\n\t]\n}', { a: [1] }],
  ["an empty item that ends a list", "- args:\n  - # none\n- b\n-\n  c: 1", [{ args: [null] }, "b", { c: 1 }]],
  ["a lone dash that ends a block", "- |\n  a\n  -\n- b", ["a\n-\n", "b"]],
  ["a directive", "%YAML 1.1\n---\na: 1", { a: 1 }],
  ["old Mac line ends", "a: |\r  x\rb: 1\r", { a: "x\n", b: 1 }],
  ["nothing", "# only a comment\n", null],
];
for (const [name, text, expected] of values) {
  Deno.test(`readYamlValue() reads ${name}`, () => assert.deepEqual(readYamlValue(text), expected));
}

Deno.test("readYamlValue() keeps __proto__ as data, through merges and aliases too", () => {
  for (const map of readYamlValue("- &a {__proto__: {polluted: 1}}\n- *a\n- <<: *a")) {
    assert.deepEqual(Object.entries(map), [["__proto__", { polluted: 1 }]]);
    assert.equal(map.polluted, undefined);
  }
});

Deno.test("readYamlValue() gives each alias a copy of its own", () => {
  const { a, b, c } = readYamlValue("a: &a {x: [1]}\nb: *a\nc: {<<: *a}");
  assert.equal(new Set([a.x, b.x, c.x]).size, 3);
});

const streams = [
  ["a leading marker", "---\na: 1\n--- # note\n\n# b\nb: 1", [[1, 2], [2, 6]]],
  ["empty documents", "# a\n---\n---\na: 1\n---\n", [[3, 4]]],
  ["text after '...'", "a: 1\n...\nb: 1\n...\n---\nc: 1", [[1, 1], [2, 3], [3, 6]]],
  ["a JSON stream", '{"a":"}\\""}{"b":\n1}\n\n{"c":1}', [[1, 1], [2, 1], [3, 4]]],
  ["files joined with their byte order marks", "\ufeffa: 1\n\ufeff---\nb: 1", [[1, 1], [2, 3]]],
];
for (const [name, text, expected] of streams) {
  Deno.test(`readYamlDocuments() numbers ${name}`, () => {
    assert.deepEqual(readYamlDocuments(text).map(({ index, line }) => [index, line]), expected);
  });
}

Deno.test("lineOf() finds keys and items, or the nearest one above", () => {
  const { lineOf } = readYamlDocument("# c\n---\na:\n  # c\n  b:\n  - x\n  -\n    c: 1\n    d: {e,\n      f: 2}\ng: 1");
  const paths = [[], ["a", "b"], ["a", "b", 0], ["a", "b", 1, "d"], ["a", "b", 1, "d", "f"], ["a", "absent"], ["g"]];
  assert.deepEqual(paths.map(lineOf), [3, 5, 6, 9, 10, 3, 11]);
});

const warnings = [
  ["a repeated key", "a: 1\nb: 1\na: 2", /^3 key 'a' is repeated, and the last value wins$/],
  ["a missing separator", "kind: A\nkind: B", /^2 .*put '---' before it$/],
  [
    "a key that becomes a boolean",
    "x: 1\ny: 2\nfalse: 3",
    /^2 an unquoted key is read as 'true'; quote it to keep it$/,
  ],
  ["an unknown tag", "a: !hunter2", /^1 a tag \(text that starts with '!'\) is ignored/],
  ["no-break spaces as indentation", "a:\n\xa0\xa0b: 1", /^2 no-break spaces/],
  ["a character that kubectl takes for a line break", "a: 1\nb: 'x\u2028y'", /^2 U\+0085, U\+2028/],
  ["nothing in JSON that has such a character", '{"b": "x\u2028y"}', /^$/],
  ["nothing in an overridden merge", "a: &a {x: 1}\nb: {<<: *a, x: 2}\n'on': yes", /^$/],
];
for (const [name, text, expected] of warnings) {
  Deno.test(`readYamlValue() warns of ${name}`, () => {
    const seen = [];
    readYamlValue(text, { onWarning: ({ line, message }) => seen.push(`${line} ${message}`) });
    assert.match(seen.join("\n"), expected);
  });
}

const ladder = (step) => Array.from({ length: 30 }, (_, i) => `a${i + 1}: &a${i + 1} ${step(`*a${i}`)}\n`).join("");
const errors = [
  ["a second document", "a: 1\n---\nb: 1", /^line 3: expected one document/],
  ["text after a separator", "a: 1\n--- hunter2", /^line 2: invalid Yaml document separator/],
  ["an unclosed list", "---\na: 1\nb: [hunter2\n", /^line 3: unexpected end/],
  ["an unclosed quote", "a: 'hunter2\nb: 1\nc: 1\n", /^line 3: .*the quote on line 1 is not closed/],
  ["a missing comma", "a: [\n  'x'\n  'hunter2']", /^line 3: a comma or '\]' is expected/],
  ["a missing colon", "a: 1\nhunter2\nb: 1", /^line 2: a key must be followed by ': '/],
  ["a key that is indented too far", "a: 1\n  b: hunter2", /^line 2: bad indentation of a mapping entry/],
  ["a second colon", "a: 1\nb: x: hunter2", /^line 2: a value cannot hold ': '/],
  ["text that kubectl would drop", "  a: 1\nb: hunter2", /^line 2: the end of the document/],
  ["an unknown escape", 'a: 1\nb: "\\qhunter2"', /^line 2: unknown escape/],
  ["UTF-32 taken for UTF-16", "a\0:\0 \0", /control characters/],
  ["a JSON stream cut short", '{"a":1}\n{"b":"hunter2', /^line 2: unexpected end/],
  ["tabs", "a:\n\tb: hunter2", /^line 2: tabs cannot indent/],
  ["a template as a value", "a: 1\nb: {{ .Values.hunter2 }}", /^line 2: .*not rendered/],
  ["a template as a line", "a: 1\n{{- if .hunter2 }}\nb: 1", /not rendered/],
  ["a no-break space after a key", "a:\xa0hunter2\nb: 1", /U\+00A0/],
  ["a Markdown fence", "```yaml\na: 1\n```", /Markdown/],
  ["conflict markers", "a: 1\n<<<<<<< HEAD\nb: 1", /merge conflict/],
  ["a value that starts with '*'", "a: *hunter2", /^line 1: an alias has no anchor/],
  ["a malformed tag", "a: !hunter2!x b", /^line 1: a tag is malformed/],
  ["a control character", "a: \x1bhunter2", /control characters/],
  ["infinity", "a: 1\nb: -.inf", /^line 2: JSON has no infinity/],
  ["a list as a key", "[a]: 1", /a list cannot be a key/],
  ["a cycle", "a: &a [*a]", /refers to a value that contains it/],
  ["deep nesting", "[".repeat(100_000), /deeper than the limit of 200/],
  ["deep aliases", `a0: &a0 1\n${ladder((last) => `${"[".repeat(10)}${last}${"]".repeat(10)}`)}`, /limit of 200/],
  ["an alias bomb", `a0: &a0 1\n${ladder((last) => `[${last}, ${last}]`)}`, /aliases expand to more than the limit/],
  ["a long string repeated", `a: &a ${"x".repeat(2 ** 20)}\nb: [${"*a, ".repeat(65)}]`, /aliases expand/],
  ["too many documents", "---\n".repeat(100_002), /more documents than the limit/],
  ["too many items", `[${"1,".repeat(5_000_001)}]`, /limit of 5,000,000 lines and items/],
];
for (const [name, text, message] of errors) {
  Deno.test(`readYamlValue() refuses ${name}, quoting nothing`, () => {
    assert.throws(() => readYamlValue(text), { name: "YamlError", message });
    assert.throws(() => readYamlValue(text), (error) => !Deno.inspect(error).includes("hunter2"));
  });
}

Deno.test("stringSpans() gives each string as it is written, whatever the line ends", () => {
  const text = "# c\r\n---\r\na: &x 'b' # c\r\nc: >-\r\n  d\r\n\r\ne: [1, *x, f\r\n g ]\r\nh: i";
  const written = stringSpans(text).map(({ start, end }) => text.slice(start, end));
  assert.deepEqual(written, ["a", "'b'", "c", ">-\r\n  d", "e", "*x", "f\r\n g", "h", "i"]);
});
