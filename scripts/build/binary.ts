/** Builds the single binary for one target. */
import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { V8_FLAGS } from "./launch.ts";
import { writeSelfExtracting } from "./self_extracting.ts";
import { BuildError, runDeno } from "./support.ts";

export type Target = {
  /** As in the name of the released file. */
  name: string;
  /** Deno's name for it. */
  triple: string;
};

type BinaryOptions = {
  target: Target;
  /** What `bundleChunks` wrote. */
  chunks: string;
  version: string;
  /** Gives the path of a Deno binary for the target. It is called only for the fallback. */
  findDeno(): string | Promise<string>;
};

/** What `deno compile` says when it cannot get its runtime. Any other failure is a fault, which a fallback would hide. */
const RUNTIME_UNAVAILABLE = /Setting up base binary|denort-[\w-]+\.zip could not be found/;

export function isWindows({ triple }: Target): boolean {
  return triple.includes("windows");
}

/** Uses `deno compile`, or says why not and writes a self-extracting file. Gives the kind that it wrote. */
export async function buildBinary(file: string, options: BinaryOptions): Promise<"compiled" | "self-extracting"> {
  const { target, chunks, version } = options;
  Deno.mkdirSync(dirname(file), { recursive: true });
  // `deno compile` refuses to replace a file that it did not make.
  rmSync(file, { force: true });
  try {
    const flags = ["-A", "--no-check", "--no-config", "--no-lock", V8_FLAGS, "--target", target.triple];
    await runDeno(["compile", ...flags, "--output", file, join(chunks, "launched.js")], { cwd: chunks });
    return "compiled";
  } catch (error) {
    if (!(error instanceof BuildError && RUNTIME_UNAVAILABLE.test(error.message))) throw error;
  }
  const problem = `deno compile could not download its runtime for ${target.name}`;
  if (isWindows(target)) throw new BuildError(`${problem}, and Windows cannot run the self-extracting file`);
  console.error(`${problem}. Falling back to a self-extracting file.`);
  await writeSelfExtracting(file, { deno: await options.findDeno(), chunks, target: target.name, version });
  return "self-extracting";
}
