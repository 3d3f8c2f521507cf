import { dirname } from "node:path";
import { InputError, messageOf } from "../resource/errors.ts";
import type { Flags } from "./flags/resolve.ts";

/** Runs a file operation, and puts `context` before the system's reason if it fails. */
export function fileOperation<T>(context: string, operation: () => T): T {
  try {
    return operation();
  } catch (error) {
    const reason = messageOf(error).replace(/ \(os error \d+\).*/s, "");
    throw new InputError(`${context}: ${reason.charAt(0).toLowerCase()}${reason.slice(1)}`, { cause: error });
  }
}

/** `undefined` if nothing is there. */
export function statIfPresent(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.statSync(path);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    throw error;
  }
}

/** A writer for the file that a flag names, if it names one. A path that cannot work fails now, before any change. */
export function outputFile(flags: Flags, name: string): ((text: string) => void) | undefined {
  const path = flags.string(name);
  if (!path) return undefined;
  const context = `Writing '${path}' (--${name})`;
  fileOperation(context, () => {
    if (statIfPresent(path)?.isDirectory) throw new Error("is a directory");
    Deno.statSync(dirname(path));
  });
  return (text) => fileOperation(context, () => Deno.writeTextFileSync(path, text));
}

/** Replaces a file in one step with one that only its owner can read, so a reader never finds half of it. */
export function writePrivateFile(path: string, bytes: Uint8Array): void {
  fileOperation(`Writing '${path}'`, () => {
    if (statIfPresent(path)?.isFile === false) throw new Error("not a regular file");
    const temporary = `${path}.${crypto.randomUUID()}.tmp`;
    try {
      Deno.writeFileSync(temporary, bytes, { createNew: true, mode: 0o600 });
      Deno.renameSync(temporary, path);
    } finally {
      if (statIfPresent(temporary)) Deno.removeSync(temporary);
    }
  });
}
