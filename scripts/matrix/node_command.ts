import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { packPackage } from "../build/pack.ts";
import { BuildError, runProgram } from "../build/support.ts";
import { ensurePrograms } from "../sandbox/programs.ts";

/** Installs the npm package in `dir` without its optional Deno, and gives the command line of its `kapp`. */
export async function installOnNode(dir: string): Promise<string[]> {
  const { node } = await ensurePrograms(["node"]);
  const tarball = await packPackage(dir);
  await runProgram(["npm", "install", "--prefix", dir, "--omit=optional", "--no-audit", "--no-fund", tarball]);
  // The command prefers Deno wherever Node finds that package, which may be in a folder above this one.
  const deno = createRequire(join(dir, "package.json")).resolve.paths("deno")!.map((path) => join(path, "deno")).find(
    existsSync,
  );
  if (deno) throw new BuildError(`kapp would run on ${deno} and not on Node. Set TMPDIR to a folder elsewhere.`);
  return [node, join(dir, "node_modules", ".bin", "kapp")];
}
