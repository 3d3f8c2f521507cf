/** `deno task build`: the code of the npm package, in dist/npm. npm runs this when it installs from a git URL. */
import { rmSync } from "node:fs";
import { join } from "node:path";
import { VERSION } from "../../lib/base/version.ts";
import { bundle, bundleChunks, hideLazyChunks } from "./bundle.ts";
import { writeDeclarations } from "./declarations.ts";
import { ROOT, runScript } from "./support.ts";

/** On an older Node the library would load, and then fail in the middle of a deploy. */
const NODE_CHECK = 'if (!Promise.withResolvers) throw new Error("The kapp-deno library needs Node 22 or later");';

/** Writes the files that package.json names, under the package's folder `root`. */
export async function buildPackage(root: string, { version }: { version?: string } = {}): Promise<void> {
  const dir = join(root, "dist", "npm");
  rmSync(dir, { recursive: true, force: true });
  await bundleChunks(join(dir, "command"), { version });
  hideLazyChunks(join(dir, "command"));
  await bundleLibrary(join(dir, "mod.js"), { version });
  await bundleUnder("#!/usr/bin/env node", { entry: "scripts/build/npm_launcher.ts", file: join(dir, "kapp.js") });
  await writeDeclarations(join(dir, "types"));
}

/** Writes the library as one file that imports only `node:` modules, so no project's settings can keep it from loading. */
export function bundleLibrary(file: string, { version }: { version?: string } = {}): Promise<void> {
  return bundleUnder(NODE_CHECK, { entry: "lib/mod.ts", file, version });
}

async function bundleUnder(firstLine: string, options: { entry: string; file: string; version?: string }) {
  const { entry, file, version } = options;
  await bundle(entry, { args: ["--output", file], version });
  Deno.writeTextFileSync(file, `${firstLine}\n${Deno.readTextFileSync(file)}`, { mode: 0o755 });
}

if (import.meta.main) await runScript({ version: VERSION }, ({ version }) => buildPackage(ROOT, { version }));
