import assert from "node:assert/strict";
import * as fc from "fast-check";
import { formatDuration, parseDuration } from "../../../lib/base/duration.ts";

Deno.test("parseDuration() reads Go's syntax, and formatDuration() normalises it", () => {
  for (
    const [text, milliseconds, normal] of [
      ["0", 0, "0s"],
      ["-0s", 0, "0s"],
      ["1500ms", 1500, "1.5s"],
      ["15m", 900_000, "15m0s"],
      ["+1h2m0.5s", 3_720_500, "1h2m0.5s"],
      ["1.5h", 5_400_000, "1h30m0s"],
      ["48h", 172_800_000, "48h0m0s"],
      ["-.25s", -250, "-250ms"],
      ["1.s", 1000, "1s"],
      ["10us", 0.01, "10µs"],
      ["7ns", 0.000007, "7ns"],
    ]
  ) {
    assert.equal(parseDuration(text), milliseconds, text);
    assert.equal(formatDuration(milliseconds), normal);
  }
});

Deno.test("parseDuration() refuses the rest in Go's words", () => {
  for (
    const [text, message] of [
      ["30", 'time: missing unit in duration "30"'],
      ["1d", 'time: unknown unit "d" in duration "1d"'],
      ["1 s", 'time: unknown unit " s" in duration "1 s"'],
      ["", 'time: invalid duration ""'],
      ["soon", 'time: invalid duration "soon"'],
      ["3000000h", 'time: invalid duration "3000000h"'],
    ]
  ) assert.throws(() => parseDuration(text), { name: "InputError", message });
});

Deno.test("a formatted duration reads back as itself", async () => {
  const roundTrip = fc.property(fc.integer(), (value) => parseDuration(formatDuration(value)) === value);
  await fc.assert(roundTrip, { seed: 1 });
});
