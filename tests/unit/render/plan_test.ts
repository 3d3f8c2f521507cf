import assert from "node:assert/strict";
import { printDrift } from "../../../lib/render/drift.ts";
import { printPlan } from "../../../lib/render/plan.ts";
import { DEFAULT_DIFF_STYLE } from "../../../lib/render/text_diff.ts";
import { configMap, printed, ref, TERMINAL } from "./capture.ts";

const app = { name: "web", namespace: "shop" };
const HEADER = "@@ update configmap/web (v1) namespace: shop @@\n";

function update(before, after, name = "web") {
  const sides = { before: configMap(before), after: configMap(after) };
  return { ref: ref(name), op: "update", wait: "reconcile", strategy: "", ...sides };
}

async function planText(changes, style = {}, options = {}) {
  const full = { ...DEFAULT_DIFF_STYLE, changes: true, changesYaml: false, summary: false, ...style };
  const print = (output) => printPlan(output, { apps: [app], changes }, full);
  return (await printed(print, { mode: "piped", ...options })).stdout;
}

const keys = { a: 0, b: 0, c: 0, d: 0, e: 0, f: 0, g: 0 };
const edit = update(keys, { ...keys, b: 1, g: undefined });

const contexts = [
  [{ context: 0 }, ["  3     -   b: 0", "      3 +   b: 1", "  8     -   g: 0"]],
  [{ context: 1, lineNumbers: false }, [
    "-   b: 0",
    "+   b: 1",
    "  ...",
    "    c: 0",
    "-   g: 0",
    "  ...",
    "  kind: ConfigMap",
  ]],
  [{ context: 2 }, [
    "  ...",
    "  2,  2     a: 0",
    "  3     -   b: 0",
    "      3 +   b: 1",
    "  4,  4     c: 0",
    "  5,  5     d: 0",
    "  ...",
    "  7,  7     f: 0",
    "  8     -   g: 0",
    "  9,  8   kind: ConfigMap",
    " 10,  9   metadata:",
  ]],
];
for (const [style, lines] of contexts) {
  Deno.test(`a diff with context ${style.context} keeps its header when piped`, async () => {
    assert.equal(await planText([edit], style), `${HEADER}${lines.join("\n")}\n`);
  });
}

Deno.test("a negative context shows every line, with no gap marker", async () => {
  const lines = (await planText([edit], { context: -1 })).split("\n");
  assert.deepEqual([lines[1], lines.at(-2), lines.length], ["  0,  0   apiVersion: v1", " 12, 11   ", 16]);
});

Deno.test("a change without changed lines has one empty line", async () => {
  assert.equal(await planText([update(keys, keys)]), `${HEADER}\n`);
});

Deno.test("--diff-changes-yaml skips noops, and has no YAML for a deletion", async () => {
  const changes = [
    { ref: ref("a"), op: "create", strategy: "", sent: { kind: "A" } },
    { ref: ref("b"), op: "noop", strategy: "", sent: { kind: "B" } },
    { ref: ref("c"), op: "delete", strategy: "orphan" },
  ];
  assert.equal(
    await planText(changes, { changes: false, changesYaml: true }),
    "---\n# create: configmap/a (v1) namespace: shop\nkind: A\n\n" +
      "---\n# delete: configmap/c (v1) namespace: shop (strategy: orphan)\n\n",
  );
});

const prose = "the quick brown fox jumps over the lazy dog and keeps on running through the woods until dark";
const highlights = [
  ["nothing in a short line", "blue", "red", []],
  ["words in a long line", prose, prose.replace("lazy dog", "sleepy cat"), ["lazy dog", "sleepy cat"]],
  ["only the edit in a string that folds anew", prose, `now and then ${prose}`, ["now and then"]],
  ["a value in embedded JSON", '{"a":1,"b":2}', '{"a":1,"b":3}', ["2", "3"]],
  ["a value in embedded YAML", "a: 1\nb: old\n", "a: 1\nb: new\n", ["old", "new"]],
  ["nothing in unrelated text", prose, prose.toUpperCase(), []],
];
for (const [name, before, after, expected] of highlights) {
  Deno.test(`a terminal highlights ${name}`, async () => {
    const changes = [update({ v: before }, { v: after })];
    const text = await planText(changes, {}, { colour: true, terminal: TERMINAL });
    const spans = text.split("\x1b[");
    assert.deepEqual(spans.filter((span) => /^3[12];7m/.test(span)).map((span) => span.slice(5)), expected);
    assert.equal(spans.map((span) => span.replace(/^[\d;]+m/, "")).join(""), await planText(changes));
  });
}

Deno.test("Markdown has totals, the columns in use and a folded diff", async () => {
  assert.equal(
    await planText([update({ a: 1 }, { a: 2 })], { format: "markdown", context: 0 }),
    [
      "### Changes in `shop/web`",
      "",
      "- Op: 0 create, 0 delete, 1 update, 0 noop, 0 exists",
      "- Wait to: 1 reconcile, 0 delete, 0 noop",
      "",
      "| Namespace | Name | Kind | Op | Wait to |",
      "| --- | --- | --- | --- | --- |",
      "| `shop` | `web` | `ConfigMap` | `update` | `reconcile` |",
      "",
      "<details><summary><code>update configmap/web (v1) namespace: shop</code></summary>",
      "",
      "```diff",
      "-   a: 1",
      "+   a: 2",
      "```",
      "",
      "</details>\n",
    ].join("\n"),
  );
  assert.equal(await planText([], { format: "markdown" }), "### Changes in `shop/web`\n\nNo changes.\n");
});

Deno.test("users' text cannot break out of Markdown", async () => {
  const text = await planText([update({}, { a: "````\n</details>\n" }, "a`|\n\n</code>@all")], { format: "markdown" });
  assert.ok(text.includes("| `` a`\\x7c  </code>@all `` |"));
  assert.ok(text.includes("configmap/a&#96;|&#10;&#10;&#60;/code&#62;@all (v1)"));
  assert.match(text, /\n`{5}diff\n(?:[ +-].*\n)+`{5}\n\n<\/details>\n$/);
});

Deno.test("Markdown fits a comment, and says what it left out", async () => {
  const changes = [update({}, { a: "x\n".repeat(10_000) }, "huge"), update({ a: 1 }, { a: 2 })];
  const text = await planText(changes, { format: "markdown" });
  assert.ok(text.length < 65_536);
  assert.match(text, /`huge`.*\+ {3}a: 2.*left out/s);
});

Deno.test("printDrift() says who changed what, and when", async () => {
  const by = [{ manager: "kubectl-edit", time: "2030-01-01T00:00:00Z" }];
  const drift = [{ ...update({ a: 1 }, { a: 2 }), state: "changed", by }];
  const diffs = { ...DEFAULT_DIFF_STYLE, context: 0, lineNumbers: false };
  const { stdout } = await printed((output) => printDrift(output, [{ app, drift }], { diffs }), { mode: "piped" });
  assert.equal(
    stdout,
    "@@ changed configmap/web (v1) namespace: shop @@\n-   a: 1\n+   a: 2\n\n" +
      "shop/web\tshop\tweb\tConfigMap\tchanged\tkubectl-edit\t2030-01-01T00:00:00Z\t\n",
  );
});
