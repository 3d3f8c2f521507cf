/**
 * `deno task release [--version V] [--url URL] [--targets A,B] [--out DIR]`: the binaries, the bundles, the installer,
 * the notices and their checksums, by default in dist/release. `--url` is where those files will be published.
 */
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { VERSION } from "../../lib/base/version.ts";
import { buildBinary, isWindows, type Target } from "./binary.ts";
import { bundleChunks, bundleCommand } from "./bundle.ts";
import { stampedInstaller } from "./installer.ts";
import { bundleLibrary } from "./npm.ts";
import {
  BuildError,
  buildVersion,
  DIST,
  NOTICES,
  ROOT,
  runDeno,
  runScript,
  scratchDirectory,
  sha256,
} from "./support.ts";

/** `denoPackage` is the npm package in which Deno's makers publish their binary for the target. */
type ReleaseTarget = Target & { denoPackage: string };

const TARGETS: ReleaseTarget[] = [
  { name: "linux-amd64", triple: "x86_64-unknown-linux-gnu", denoPackage: "@deno/linux-x64-glibc" },
  { name: "linux-arm64", triple: "aarch64-unknown-linux-gnu", denoPackage: "@deno/linux-arm64-glibc" },
  { name: "darwin-amd64", triple: "x86_64-apple-darwin", denoPackage: "@deno/darwin-x64" },
  { name: "darwin-arm64", triple: "aarch64-apple-darwin", denoPackage: "@deno/darwin-arm64" },
  { name: "windows-amd64", triple: "x86_64-pc-windows-msvc", denoPackage: "@deno/win32-x64" },
];

function targetNamed(name: string): ReleaseTarget {
  const target = TARGETS.find((target) => target.name === name);
  if (target) return target;
  throw new BuildError(`There is no target "${name}". The targets are: ${TARGETS.map(({ name }) => name).join(", ")}`);
}

function fileOf(target: Target): string {
  return `kapp-${target.name}${isWindows(target) ? ".exe" : ""}`;
}

/** Fetches the target's own Deno, in the version that runs this build. Deno checks the package's integrity. */
async function officialDeno({ denoPackage }: ReleaseTarget): Promise<string> {
  using empty = scratchDirectory();
  const id = `${denoPackage}@${Deno.version.deno}`;
  const info = await runDeno(["info", "--json", "--no-config", "--no-lock", `npm:${id}`], { cwd: empty.path });
  const folder = JSON.parse(info).npmPackages[id]?.localPath;
  if (folder && existsSync(join(folder, "deno"))) return join(folder, "deno");
  throw new BuildError(`Cannot get Deno from the npm package ${id}`);
}

/** Goes on after a target that fails. Gives the files that it wrote, and a line for each that it could not. */
async function buildBinaries(dir: string, { targets, version }: { targets: ReleaseTarget[]; version: string }) {
  using chunks = scratchDirectory();
  await bundleChunks(chunks.path, { version });
  const built: string[] = [];
  const failures: string[] = [];
  for (const target of targets) {
    const file = join(dir, fileOf(target));
    try {
      const findDeno = () => officialDeno(target);
      console.log(`Wrote ${file} (${await buildBinary(file, { target, chunks: chunks.path, version, findDeno })})`);
      built.push(fileOf(target));
    } catch (error) {
      if (!(error instanceof BuildError)) throw error;
      failures.push(`- ${fileOf(target)}: ${error.message}`);
    }
  }
  return { built, failures };
}

const defaults = {
  version: VERSION,
  url: "",
  targets: TARGETS.map(({ name }) => name).join(","),
  out: join(DIST, "release"),
};

await runScript(defaults, async (flags) => {
  const version = buildVersion(flags.version);
  const targets = flags.targets.split(",").map(targetNamed);
  const installer = stampedInstaller(flags.url);
  const dir = resolve(flags.out);
  // A binary of an earlier release must not be taken for one of this.
  for (const file of TARGETS.map((target) => join(dir, fileOf(target))).filter(existsSync)) Deno.removeSync(file);

  await bundleCommand(join(dir, "kapp.js"), { version });
  await bundleLibrary(join(dir, "kapp-library.js"), { version });
  Deno.writeTextFileSync(join(dir, "install.sh"), installer, { mode: 0o755 });
  for (const name of ["LICENSE", NOTICES]) Deno.copyFileSync(join(ROOT, name), join(dir, name));
  const { built, failures } = await buildBinaries(dir, { targets, version });

  const checksums = [...built, "kapp.js", "kapp-library.js", "install.sh"]
    .map((name) => `${sha256(Deno.readFileSync(join(dir, name)))}  ${name}\n`);
  Deno.writeTextFileSync(join(dir, "checksums.txt"), checksums.join(""));
  if (failures.length > 0) throw new BuildError(`The release is incomplete. Not built:\n${failures.join("\n")}`);
  console.log(`Version ${version} is in ${dir}`);
});
