import { debugLine } from "../render/clock.ts";
import type { Output } from "../render/output.ts";

/** Prints a `--debug` line. When output is piped, the line goes to standard error, to keep it out of the data. */
export function trace(output: Output, text: string): void {
  const line = debugLine(text, Date.now());
  if (output.mode === "piped") output.notice(line);
  else output.progress(line);
}
