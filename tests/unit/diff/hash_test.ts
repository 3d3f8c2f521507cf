import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { originalHash } from "../../../lib/diff/hash.ts";
import { encodeOriginal, hidesDifference, originalOf, readOriginal } from "../../../lib/diff/original.ts";
import { strip } from "../../../lib/diff/strip.ts";
import { withAnnotations } from "../../../lib/resource/resource.ts";
import { needsShared, sharedPath } from "../../support/shared.ts";
import { contextWith, object } from "./support.ts";

const context = contextWith();
const tree = (yaml) => object("example.test/v1/Tree", yaml);
const md5 = (text) => createHash("md5").update(text).digest("hex");
const test = (path, value) => `- type: test\n  path: ${path}\n  value: ${value}\n`;
const absent = (path) => `- type: test\n  path: ${path}\n  absent: true\n`;
const replace = (path, value) => `- type: replace\n  path: ${path}\n  value: ${value}\n`;
const remove = (path, value) => `${test(path, value)}- type: remove\n  path: ${path}\n`;

const cases = [
  ["ignores status and metadata", "{metadata: {uid: u, finalizers: [f]}, status: {a: 1}}", "status: {a: 2}", "[]\n"],
  [
    "keeps an emptied annotations map",
    "metadata: {annotations: {kapp.k14s.io/identity: i, kapp.k14s.io/original: o, deployment.kubernetes.io/revision: '2'}}",
    "{}",
    remove("/metadata/annotations", "{}"),
  ],
  ["escapes keys", "'a/b~c:d': 1", "{}", remove("/a~1b~0c~7d", 1)],
  ["tells null from absent", "{}", "a: null", absent("/a") + replace("/a?", "null")],
  ["writes the right side as doubles", "a: 2000000", "a: 3000000", test("/a", 2000000) + replace("/a", "3e+06")],
  ["removes surplus items at one index", "l: [a, b, c]", "l: [a]", remove("/l/1", "b") + remove("/l/1", "c")],
  ["appends missing items", "l: [a]", "l: [a, b]", absent("/l/1") + replace("/l/-", "b")],
  ["visits keys in byte order", "{k9: 1, k10: 2}", "{}", remove("/k10", 2) + remove("/k9", 1)],
];
for (const [name, live, original, text] of cases) {
  Deno.test(`originalHash() ${name}`, async () =>
    assert.equal(await originalHash(tree(live), tree(original), context), md5(text)));
}

Deno.test("encodeOriginal() writes JSON as Go does, and it reads back exactly", () => {
  const manifest = tree(`{status: {}, s: {"9": null, "10": "<é&>", "😀": 9007199254740993, "～": 0.5}}`);
  const text = encodeOriginal(manifest, context.config);
  assert.equal(
    text,
    '{"apiVersion":"example.test/v1","kind":"Tree","metadata":{"name":"shop"},' +
      '"s":{"10":"\\u003cé\\u0026\\u003e","9":null,"～":0.5,"😀":9007199254740993}}',
  );
  assert.deepEqual(
    readOriginal(withAnnotations(manifest, { "kapp.k14s.io/original": text })),
    originalOf(manifest, context.config),
  );
});

Deno.test("readOriginal() takes a damaged record for none", () => {
  for (const text of ["", "{", "null", "[]", '{"metadata":1}']) {
    assert.equal(readOriginal(withAnnotations(tree(), { "kapp.k14s.io/original": text })), undefined);
  }
});

Deno.test("an exclusion rule for another kind affects the record, but not what is sent or noticed", async () => {
  const excluding = contextWith(
    "diffAgainstExistingFieldExclusionRules: [{path: [data], resourceMatchers: [apiGroupKindMatcher: {kind: Secret}]}]",
  );
  const { config } = excluding;
  const [blue, red] = ["blue", "red"].map((colour) => object("v1/ConfigMap", `data: {colour: ${colour}}`));
  assert.equal(originalOf(blue, config).data, undefined);
  assert.equal(await originalHash(red, blue, excluding), md5("[]\n"));
  assert.deepEqual(strip(blue, config), blue);
  assert.deepEqual([blue, red].map((live) => hidesDifference(blue, live, config)), [false, true]);

  const secret = object("v1/Secret", "data: {a: Yg==}");
  assert.equal(strip(secret, config).data, undefined);
  assert.equal(hidesDifference(secret, object("v1/Secret"), config), false);
});

Deno.test(
  "objects that Carvel kapp deployed hash as it hashed them, unless edited",
  needsShared("compat"),
  async () => {
    const folders = readdirSync(sharedPath("compat", "takeover")).filter((name) => name !== "README.md");
    const objects = folders
      .flatMap((folder) =>
        JSON.parse(readFileSync(sharedPath("compat", "takeover", folder, "cluster.json"), "utf8")).items
      )
      .filter(readOriginal);
    const edited = [];
    for (const live of objects) {
      const original = readOriginal(live);
      const { annotations } = live.metadata;
      assert.equal(encodeOriginal(original, context.config), annotations["kapp.k14s.io/original"]);
      if (await originalHash(live, original, context) !== annotations["kapp.k14s.io/original-diff-md5"]) {
        edited.push(
          live,
        );
      }
    }
    assert.equal(objects.length, 35);
    assert.deepEqual(edited.map(({ kind, metadata }) => `${kind}/${metadata.name}`).sort(), [
      "ConfigMap/radio-playlist",
      "Deployment/radio",
      "Service/radio",
    ]);
  },
);
