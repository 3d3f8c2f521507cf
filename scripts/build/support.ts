/** What every build script needs: the checkout's paths, child processes, scratch space and a way to fail. */
import { createHash } from "node:crypto";
import { join, resolve } from "node:path";
import { parseArgs, stripVTControlCharacters } from "node:util";
import { VERSION } from "../../lib/base/version.ts";

export const ROOT = resolve(import.meta.dirname!, "..", "..");
export const DIST = join(ROOT, "dist");
export const NOTICES = "THIRD_PARTY_NOTICES.txt";

/** A failure whose message says it all, so no stack trace is printed. */
export class BuildError extends Error {
  override name = "BuildError";
}

type ProgramOptions = { cwd?: string; env?: Record<string, string> };

/** Gives the program's standard output. A failure throws, with its standard error. */
export async function runProgram([program, ...args]: string[], options: ProgramOptions = {}): Promise<string> {
  const command = new Deno.Command(program, { args, cwd: ROOT, stdin: "null", ...options });
  let output: Deno.CommandOutput;
  try {
    output = await command.output();
  } catch (cause) {
    throw new BuildError(`Cannot run ${program}: ${(cause as Error).message}`, { cause });
  }
  const decoder = new TextDecoder();
  if (output.success) return decoder.decode(output.stdout);
  const reason = stripVTControlCharacters(decoder.decode(output.stderr)).trim();
  throw new BuildError(`${program} ${args[0]} failed:\n${reason}`);
}

export function runDeno(args: string[], options?: ProgramOptions): Promise<string> {
  return runProgram([Deno.execPath(), ...args], options);
}

/** A temporary directory, for `using`. */
export function scratchDirectory(): { path: string } & Disposable {
  const path = Deno.makeTempDirSync({ prefix: "kapp-build-" });
  return { path, [Symbol.dispose]: () => Deno.removeSync(path, { recursive: true }) };
}

/** Runs a script with the values of its `--name VALUE` flags, whose names and defaults are given. */
export async function runScript<Flags extends Record<string, string>>(
  defaults: Flags,
  script: (flags: Flags) => Promise<void>,
): Promise<void> {
  try {
    await script(readFlags(defaults));
  } catch (error) {
    if (!(error instanceof BuildError)) throw error;
    console.error(`Error: ${error.message}`);
    Deno.exitCode = 1;
  }
}

function readFlags<Flags extends Record<string, string>>(defaults: Flags): Flags {
  const names = Object.keys(defaults);
  const options = Object.fromEntries(names.map((name) => [name, { type: "string" as const }]));
  try {
    return { ...defaults, ...parseArgs({ args: Deno.args, options }).values };
  } catch (cause) {
    throw new BuildError(`${(cause as Error).message}. The flags are: ${names.map((name) => `--${name}`).join(", ")}`);
  }
}

/** The version to stamp into a build. A tag's `v` is dropped. */
export function buildVersion(text: string = VERSION): string {
  const version = text.replace(/^v/, "");
  if (/^\d+\.\d+\.\d+(-[\w.-]+)?$/.test(version)) return version;
  throw new BuildError(`The version "${text}" is not like 1.2.3 or 1.2.3-rc.1`);
}

export function sha256(bytes: Uint8Array): string {
  return createHash("sha256").update(bytes).digest("hex");
}
