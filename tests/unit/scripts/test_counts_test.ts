import assert from "node:assert/strict";
import { countsOf, formatCounts, RETRIED, retriesIn } from "../../../scripts/test_counts.ts";

const cases = [
  ["reads a coloured summary", "\x1b[32mok\x1b[0m | 3 passed | 0 failed (1s)", true, "3 passed, 0 failed"],
  [
    "counts tests rather than steps",
    "FAILED | 2 passed (9 steps) | 1 failed (4 steps) | 5 ignored (2s)",
    false,
    "2 passed, 1 failed, 5 skipped",
  ],
  ["counts a file that did not load", "error: Module not found", false, "0 passed, 1 failed"],
  ["counts a run that a test ended early", "running 4 tests", true, "0 passed, 1 failed"],
  ["trusts the exit code over the summary", "ok | 3 passed | 0 failed (1s)", false, "3 passed, 1 failed"],
];

for (const [name, output, success, expected] of cases) {
  Deno.test(`countsOf() ${name}`, () => assert.equal(formatCounts(countsOf(output, { success })), expected));
}

Deno.test("retriesIn() finds the lines that report a retry", () => {
  assert.deepEqual(retriesIn(`a ...\n\x1b[0m${RETRIED}a\n- details\na ... ok`), ["Retried: a"]);
});
