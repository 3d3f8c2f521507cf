import { stripVTControlCharacters } from "node:util";

/** Starts the line that a test prints when it tries again. */
export const RETRIED = "Retried: ";

/** Those lines of a run's output, which the runner repeats at its end so that no retry goes unseen. */
export function retriesIn(output: string): string[] {
  return stripVTControlCharacters(output).split("\n").filter((line) => line.startsWith(RETRIED));
}

export type Counts = { passed: number; failed: number; skipped: number };

/**
 * Reads the summary that ends the output of `deno test`. A run that did not succeed, or that never got to its summary,
 * always counts as at least one failure: a file may have failed to load, or a test may have ended the process.
 */
export function countsOf(output: string, { success }: { success: boolean }): Counts {
  const summary = stripVTControlCharacters(output).match(/^(ok|FAILED) \| \d+ passed.*$/gm)?.at(-1);
  const count = (word: string) => Number(summary?.match(new RegExp(`\\| (\\d+) ${word}`))?.[1] ?? 0);
  const failed = Math.max(count("failed"), success && summary ? 0 : 1);
  return { passed: count("passed"), failed, skipped: count("ignored") };
}

export function formatCounts({ passed, failed, skipped }: Counts): string {
  return `${passed} passed, ${failed} failed${skipped > 0 ? `, ${skipped} skipped` : ""}`;
}
