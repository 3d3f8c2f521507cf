/** `deno task pack [--out DIR] [--version V]`: the npm package's tarball, by default in dist. */
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import { VERSION } from "../../lib/base/version.ts";
import { buildPackage } from "./npm.ts";
import { buildVersion, DIST, NOTICES, ROOT, runProgram, runScript, scratchDirectory } from "./support.ts";

/** Gives the tarball's path. It is made from a copy, so that the version is stamped into no tracked file. */
export async function packPackage(dir: string, options: { version?: string } = {}): Promise<string> {
  const version = buildVersion(options.version);
  using stage = scratchDirectory();
  await buildPackage(stage.path, { version });
  // The scripts build the package from a checkout, which the tarball does not hold.
  const stamped = { ...manifest, version, scripts: undefined };
  Deno.writeTextFileSync(join(stage.path, "package.json"), `${JSON.stringify(stamped, null, 2)}\n`);
  for (const name of ["README.md", "LICENSE", NOTICES].filter((name) => existsSync(join(ROOT, name)))) {
    Deno.copyFileSync(join(ROOT, name), join(stage.path, name));
  }
  Deno.mkdirSync(dir, { recursive: true });
  await runProgram(["npm", "pack", "--pack-destination", resolve(dir)], { cwd: stage.path });
  return resolve(dir, `${manifest.name}-${version}.tgz`);
}

if (import.meta.main) {
  await runScript({ out: DIST, version: VERSION }, async ({ out, version }) => {
    console.log(`Wrote ${await packPackage(out, { version })}`);
  });
}
