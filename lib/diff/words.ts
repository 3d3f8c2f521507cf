import { diffLines, type LineKind } from "./lines.ts";

/** Part of a line. */
export type Piece = { text: string; changed: boolean };

/** A run of letters and digits, or one other character that is not a space. */
const WORD = /[\p{L}\p{N}\p{M}_]+|\S/gu;

/** With less in common than this share of their words, two texts are unrelated, and marks would be noise. */
const LEAST_SHARED = 1 / 3;

function wordsOf(lines: readonly string[]): string[] {
  return lines.join("\n").match(WORD) ?? [];
}

/** Cuts the lines wherever changed words start or end. `kinds` has one entry for each of their words. */
function cut(lines: readonly string[], kinds: readonly LineKind[]): Piece[][] {
  let next = 0;
  return lines.map((line) => {
    const pieces: Piece[] = [];
    const add = (text: string, changed: boolean) => {
      const last = pieces.at(-1);
      if (last?.changed === changed) last.text += text;
      else if (text) pieces.push({ text, changed });
    };
    let end = 0;
    for (const { 0: word, index } of line.matchAll(WORD)) {
      const changed = kinds[next++] !== "same";
      add(line.slice(end, index), changed && pieces.at(-1)?.changed === true);
      add(word, changed);
      end = index + word.length;
    }
    add(line.slice(end), false);
    return pieces;
  });
}

/**
 * The pieces of each line on both sides, or nothing if the sides are unrelated. Words are compared across lines and
 * spaces are ignored, so a long string that is folded differently after an edit shows only the edit.
 */
export function changedWords(
  before: readonly string[],
  after: readonly string[],
): { before: Piece[][]; after: Piece[][] } | undefined {
  const kinds = diffLines(wordsOf(before), wordsOf(after)).map(({ kind }) => kind);
  const oldKinds = kinds.filter((kind) => kind !== "added");
  const newKinds = kinds.filter((kind) => kind !== "removed");
  const shared = oldKinds.length + newKinds.length - kinds.length;
  if (shared === 0 || shared < LEAST_SHARED * Math.min(oldKinds.length, newKinds.length)) return undefined;
  return { before: cut(before, oldKinds), after: cut(after, newKinds) };
}
