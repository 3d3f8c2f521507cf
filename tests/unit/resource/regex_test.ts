import assert from "node:assert/strict";
import { matchesPattern } from "../../../lib/resource/pattern.ts";
import { compileRegex, loadRegexEngine } from "../../../lib/base/regex.ts";

await loadRegexEngine();

const re2 = [
  ["(?i)^TEAM", "team/a", "a/team"],
  ["^a(?i:b)c$", "aBc", "aBC"],
  ["\\Aa\\-b\\/c\\z", "a-b/c", "a-b/cd"],
  ["^[[:digit:][:punct:]]+$", "1.2", "1a"],
  ["(?P<word>\\pL+)\\Q.*\\E", "é.*", "é.a"],
  ["^[^]]$", "a", "]"],
  // A backtracking engine would never finish with the second text.
  ["^([a-z0-9]+\\.?)+example\\.com/", "a.example.com/", `${"a".repeat(200)}.io/example.com/`],
];
const javaScript = [
  ["^(?!team/)", "app/a", "team/a"],
  ["(?i)(?<=A)b", "aB", "bB"],
  ["^(a|b)\\1$", "aa", "ab"],
  ["^\\u0041$", "A", "u0041"],
  ["^a[^]*[0-9]$", "a\n1", "ab"],
];
for (const usage of ["path", "cel"]) {
  for (const [rows, warns] of [[re2, false], [javaScript, true]]) {
    Deno.test(`compileRegex() runs ${warns ? "JavaScript's" : "RE2's"} patterns for ${usage}`, () => {
      for (const [pattern, hit, miss] of rows) {
        const regex = compileRegex(pattern, usage);
        assert.deepEqual([regex.test(hit), regex.test(miss), "warning" in regex], [true, false, warns], pattern);
      }
    });
  }
}

Deno.test("a path's lookahead may stand beside RE2's syntax", () => {
  const regex = compileRegex("(?i)\\A(?!x)(?P<n>[[:alpha:]])\\pL\\-\\Q.\\E\\z", "path");
  assert.deepEqual(["Aé-.", "xé-.", "aé-a"].map((key) => regex.test(key)), [true, false, false]);
});

Deno.test("compileRegex() refuses what neither engine takes", () => {
  assert.throws(() => compileRegex("(", "path"), {
    name: "InputError",
    message: /^Invalid regex '\(': missing closing/,
  });
});

Deno.test("a filter's wildcards count only at its ends, so it never backtracks", () => {
  const pattern = `${"*a".repeat(50)}b*`;
  assert.equal(matchesPattern(pattern, "a".repeat(10_000)), false);
  assert.equal(matchesPattern(pattern, `x${pattern}x`), true);
});
