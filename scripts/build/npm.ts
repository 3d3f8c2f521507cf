/** `deno task build`: the code of the npm package, in dist/npm. npm runs this when it installs from a git URL. */
import { rmSync } from "node:fs";
import { join } from "node:path";
import { VERSION } from "../../lib/resource/version.ts";
import { bundle, bundleChunks, hideLazyChunks } from "./bundle.ts";
import { writeDeclarations } from "./declarations.ts";
import { ROOT, runScript } from "./support.ts";

/** Writes the files that package.json names, under the package's folder `root`. */
export async function buildPackage(root: string, { version }: { version?: string } = {}): Promise<void> {
  const dir = join(root, "dist", "npm");
  rmSync(dir, { recursive: true, force: true });
  await bundleChunks(join(dir, "command"), { version });
  hideLazyChunks(join(dir, "command"));
  await bundle("lib/mod.ts", { args: ["--output", join(dir, "mod.js")], version });
  await writeDeclarations(join(dir, "types"));

  const launcher = join(dir, "kapp.js");
  await bundle("scripts/build/npm_launcher.ts", { args: ["--output", launcher] });
  const script = `#!/usr/bin/env node\n${Deno.readTextFileSync(launcher)}`;
  Deno.writeTextFileSync(launcher, script, { mode: 0o755 });
}

if (import.meta.main) await runScript({ version: VERSION }, ({ version }) => buildPackage(ROOT, { version }));
