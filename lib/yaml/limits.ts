/** Bounds on what is read, far above real use. docs/input.md states them. */
export const MAX_INPUT_BYTES = 128 * 1024 * 1024;
export const MAX_DOCUMENTS = 100_000;
export const MAX_DEPTH = 200;
export const MAX_ALIAS_VALUES = 1_000_000;
export const MAX_ALIAS_CHARACTERS = 64 * 1024 * 1024;

/** What aliases have added so far. Share one between texts, so that many small files cannot add up to a bomb. */
export type AliasTally = { values: number; characters: number };
