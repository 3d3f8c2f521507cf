/** Where kubectl's YAML is not YAML 1.2. `deno task yaml-fuzz` found these, and kubectl confirms each on every run. */
import assert from "node:assert/strict";
import { findDifferences } from "../../../scripts/yaml_fuzz/differences.ts";
import { kappReading, kubectlReadings } from "../../../scripts/yaml_fuzz/readings.ts";

/** Each text follows `spec:`. */
const read = [
  ["a lone dash in brackets", " [apply, -f, -]", ["apply", "-f", "-"]],
  ["a lone dash before a comma", " {a: -, b: [-, x]}", { a: "-", b: ["-", "x"] }],
  ["an item that ends in a colon", " [backup:, x, c:]", ["backup:", "x", "c:"]],
  ["a key that ends in a colon", " {a:, b: c:}", { "a:": null, b: "c:" }],
  ["a pair in a list", " [a: , b: c]", [{ a: null }, { b: "c" }]],
  ["a question mark that touches its key", " [?a, {?b: c}]", [{ a: null }, { b: "c" }]],
  ["a colon that touches a tag", " [!!str :80]", [{ "": 80 }]],
  ["a word that goes on at the margin in brackets", "\n  a: [b\nc, 'd\ne']", { a: ["b c", "d e"] }],
  ["a comment that touches a block's header", " >-# c\n  a\n  b", "a b"],
  ["a comment that touches a quote or a bracket", "\n- 'a'# c\n- [b]# c\n- [c,# c\n d]", ["a", ["b"], ["c", "d"]]],
  ["a block's header at its key's column", "\n|\n a", "a\n"],
  ["a block's header at its dash's column", "\n-\n>\n a\n- b", ["a\n", "b"]],
  ["an indentation step in a list at its key's column", "\n- |2\n   a", [" a\n"]],
  ["a block of blank lines", " |+\n \n\nlast: 1", "\n\n"],
  ["folding around indented lines", " >\n a\n\n b\n \tc\n d\n e", "a\nb\n\tc\nd e\n"],
  ["a blank line after an escaped break", ' "a\\\n\n  b"', "a\nb"],
  ["any number of escaped apostrophes", ` "${"\\'".repeat(150)}"`, "'".repeat(150)],
  ["line ends that were converted twice", " |\r\r\n a\r\r\n b\r\r\n", "a\nb\n"],
  ["an alias that touches its colon", "\n- &a k\n- *a: 1\n- {*a:2}", ["k", { k: 1 }, { k: 2 }]],
  ["an anchor that ends at a colon", " &a:b c", ":b c"],
  ["an anchor on a map and another on its first key", " &m\n  &k a: 1\n  b: *k", { a: 1, b: "a" }],
  ["a bare tag", "\n- !\n- ! 1", ["", "1"]],
  ["a tag with a comma or brackets", "\n- !a,b c\n- ![]", ["c", ""]],
  ["a tag on the line above its value", "\n- !!null\n  ~\n- !!int\n  '1'\n- !!seq\n  .5", [null, 1, ".5"]],
  ["a merge key that is quoted", " {'<<': {a: 1}}", { "<<": { a: 1 } }],
  ["keys that are fractions", " {1e7: a, 3.14159265358: b, 1.0: c}", { "1e+07": "a", "3.1415927": "b", 1: "c" }],
  ["keys that are out of range", " {1234e56: a, -.inf: b, 10000000: c}", { ".inf": "a", "-.inf": "b", 10000000: "c" }],
];

/** Valid YAML 1.2 or JSON that kubectl refuses, and that people's pipelines may hold. */
const alsoRead = [
  ["an item that starts with a colon", " [--listen, :8080]", ["--listen", ":8080"]],
  ["a question mark inside an item", " [http://h/?q=1]", ["http://h/?q=1"]],
  ["a colon that touches a bracket", " {a:[1], b:{c: 2}}", { a: [1], b: { c: 2 } }],
  ["a colon on the line after its key", ' {"a"\n: 1}', { a: 1 }],
  ["an anchor with punctuation", " [&a.b 1, *a.b, &c:d 2, *c:d]", [1, 1, 2, 2]],
  ["a tab after a dash, and on a blank line", "\n-\ta\n\t\n- b", ["a", "b"]],
  ["a block that starts with a tab", " |\n  \ta", "\ta\n"],
  ["a surrogate pair", ' "\\ud83d\\ude00"', "😀"],
];

const textsOf = (rows) => rows.map(([, text]) => `spec:${text}`);

for (const [name, text, expected] of [...read, ...alsoRead]) {
  Deno.test(`readYamlValue() reads ${name}`, () => assert.deepEqual(kappReading(`spec:${text}`)?.spec, expected));
}

Deno.test("kubectl reads the first table alike, and refuses the second", async () => {
  const readings = await kubectlReadings(textsOf([...read, ...alsoRead]));
  assert.deepEqual(
    [...read, ...alsoRead].map(([name], index) => [name, readings[index]?.spec]),
    [...read.map(([name, , expected]) => [name, expected]), ...alsoRead.map(([name]) => [name, undefined])],
  );
});

Deno.test("generated manifests are read as kubectl reads them", async () => {
  const { compared, differences } = await findDifferences(1, 1000);
  assert.deepEqual(differences, []);
  assert.ok(compared > 400, `kubectl read only ${compared}`);
});
