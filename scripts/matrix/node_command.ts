import { join } from "node:path";
import { packPackage } from "../build/pack.ts";
import { runProgram } from "../build/support.ts";
import { ensurePrograms } from "../sandbox/programs.ts";

/** Installs the npm package in `dir` without its optional Deno, and gives the command line of its `kapp`. */
export async function installOnNode(dir: string): Promise<string[]> {
  const { node } = await ensurePrograms(["node"]);
  const tarball = await packPackage(dir);
  await runProgram(["npm", "install", "--prefix", dir, "--omit=optional", "--no-audit", "--no-fund", tarball]);
  return [node, join(dir, "node_modules", ".bin", "kapp")];
}
