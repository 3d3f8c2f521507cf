/** Bounds on what is read, far above real use. docs/input.md states them. */
import { YamlError } from "./errors.ts";

export const MAX_INPUT_BYTES = 128 * 1024 * 1024;
export const MAX_DOCUMENTS = 100_000;
export const MAX_DEPTH = 200;
const MAX_ENTRIES = 5_000_000;
const MAX_ALIAS_VALUES = 1_000_000;
const MAX_ALIAS_CHARACTERS = 64 * 1024 * 1024;

/** What has been read so far. Share one between texts, so that many small files cannot add up to a bomb. */
export type Tally = { entries: number; aliasValues: number; aliasCharacters: number };

export function newTally(): Tally {
  return { entries: 0, aliasValues: 0, aliasCharacters: 0 };
}

/** Values cost far more memory than their text, so the marks that can start one are counted before parsing. */
export function chargeText(tally: Tally, text: string): void {
  if (text.length > MAX_INPUT_BYTES) {
    throw new YamlError(`the text is larger than the limit of ${MAX_INPUT_BYTES / 2 ** 20} MiB`);
  }
  for (const mark of ["\n", ",", "[", "{", "- -"]) {
    for (let i = text.indexOf(mark); i >= 0; i = text.indexOf(mark, i + 1)) {
      if (++tally.entries <= MAX_ENTRIES) continue;
      throw new YamlError(`the input has more than the limit of ${MAX_ENTRIES.toLocaleString("en")} lines and items`);
    }
  }
}

/** Counts what expanding one alias would add. */
export function chargeAlias(tally: Tally, alias: { values: number; characters: number; line: number }): void {
  tally.aliasValues += alias.values;
  tally.aliasCharacters += alias.characters;
  if (tally.aliasValues <= MAX_ALIAS_VALUES && tally.aliasCharacters <= MAX_ALIAS_CHARACTERS) return;
  const limit = `${MAX_ALIAS_VALUES.toLocaleString("en")} values or ${MAX_ALIAS_CHARACTERS / 2 ** 20} MiB`;
  throw new YamlError(`aliases expand to more than the limit of ${limit}`, alias.line);
}
