import * as fc from "fast-check";

const joined = (pieces: string[], maxLength: number) =>
  fc.array(fc.constantFrom(...pieces), { maxLength, size: "max" }).map((parts) => parts.join(""));

const INLINE = [
  ..."  '\":#-?\\é01.e_x+y~{[,/&*!\xa0日",
  "  ",
  "---",
  "...",
  "word",
  "quite-a-long-word-to-force-a-fold",
];
const NUMERIC = [..."0179_.eE-+:fZ", "0x", "0b", "0o", "30", "2024-01-02", "2023-02-29", "T1:2:3", " 1:2:3"];

/** Text that is nearly a number, a date or a time. */
export const numberLike = joined(NUMERIC, 4);

/** Strings that reach every style and every fold. */
export const awkwardText = fc.oneof(
  joined(INLINE, 3),
  joined(INLINE, 40),
  joined([...INLINE, "\n", "\n\n"], 30),
  joined([...INLINE, "\n", "\t", "\r", "😀", "\ufeff", "\x1b", "\0"], 25),
  joined(["word ", " ", "longer words "], 40),
  numberLike,
);

/** JSON values made of `text`. go-yaml writes the key `<<` unquoted and so cannot read it back; it is left out. */
export function jsonValues(text = awkwardText) {
  const key = fc.oneof(joined([..."aB_120."], 3), text).filter((name) => name !== "<<");
  const scalar = fc.constantFrom(null, true, 0, -7, 1.5, 1e15, 1e21, 1e-7, 1234567.5);
  return fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      text,
      scalar,
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(key, tie("value"), { maxKeys: 3, noNullPrototype: true }),
    ),
  })).value;
}
