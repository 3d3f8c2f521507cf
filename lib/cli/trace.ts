import { debugLine } from "../render/clock.ts";
import type { Output } from "../render/output.ts";

/** Prints a `--debug` line. Piped output has no room for it, so there it goes to standard error. */
export function trace(output: Output, text: string): void {
  const line = debugLine(text, Date.now());
  if (output.mode === "piped") output.notice(line);
  else output.progress(line);
}
