import { join, resolve } from "node:path";

/** The checkout. */
export const ROOT = resolve(import.meta.dirname!, "..", "..");

export function fixturePath(...parts: string[]): string {
  return join(ROOT, "fixtures", ...parts);
}
