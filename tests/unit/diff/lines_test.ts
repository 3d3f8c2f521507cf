import assert from "node:assert/strict";
import * as fc from "fast-check";
import { diffLines } from "../../../lib/diff/lines.ts";

const SIGNS = { same: "", removed: "-", added: "+" };

const cases = [
  ["finds nothing in equal sides", "ab", "ab", "ab"],
  ["adds everything to an empty side", "", "ab", "+a+b"],
  ["removes before it adds", "axb", "ayb", "a-x+yb"],
  ["breaks a tie by removing", "ab", "ba", "-ab+a"],
  ["sets the common head aside first", "aa", "a", "a-a"],
  ["matches as late as it can in the middle", "xaay", "zaw", "-x-a+za-y+w"],
];
for (const [name, before, after, expected] of cases) {
  Deno.test(`diffLines() ${name}`, () => {
    assert.equal(diffLines([...before], [...after]).map(({ kind, text }) => SIGNS[kind] + text).join(""), expected);
  });
}

/** Checks that the diff holds both sides, correctly numbered, and gives the number of changed lines. */
function changedLines(before, after, options) {
  const lines = diffLines(before, after, options);
  const old = lines.filter(({ kind }) => kind !== "added").map(({ oldNumber, text }) => [oldNumber, text]);
  const next = lines.filter(({ kind }) => kind !== "removed").map(({ newNumber, text }) => [newNumber, text]);
  assert.equal(JSON.stringify([old, next]), JSON.stringify([[...before.entries()], [...after.entries()]]));
  return lines.filter(({ kind }) => kind !== "same").length;
}

Deno.test("diffLines() always holds both sides", async () => {
  const line = fc.oneof(fc.constantFrom("a", "b"), fc.nat(400).map(String));
  const lines = fc.array(line, { maxLength: 700, size: "max" });
  const property = fc.property(lines, lines, (before, after) => {
    assert.ok(changedLines(before, after) <= changedLines(before, after, { anchored: true }));
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
});

const schema = Array.from({ length: 20_000 }, (_, i) => i % 4 ? `type: ${i % 7}` : `field${i}:`);

for (const [every, options] of [[500, {}], [500, { anchored: true }], [10, {}]]) {
  Deno.test(`diffLines() finds an edit every ${every} of 20,000 lines with ${JSON.stringify(options)}`, () => {
    const edited = schema.map((line, i) => i % every === 1 ? schema[i + 1] + "!" : line);
    assert.equal(changedLines(schema, edited, options), 2 * schema.length / every);
  });
}

Deno.test("diffLines() copes with long sides that have no unique line", () => {
  const [before, after] = [3, 5].map((period) => Array.from({ length: 6000 }, (_, i) => String(i % period)));
  assert.ok(changedLines(before, after) < 6000);
});
