import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { downloadProgram } from "./download.ts";
import { KUBERNETES_MINOR, type ProgramName, PROGRAMS } from "./program_catalog.ts";
import { SandboxError } from "./sandbox_error.ts";

/**
 * Gives the path of each program, installing those that are missing. It looks on the PATH, then in a per-user cache,
 * which it fills from conda-forge or else from the makers' releases. Several processes may call it at once.
 *
 * @throws {SandboxError} saying what to install, if a program cannot be had in any of these ways.
 */
export async function ensurePrograms<Name extends ProgramName>(names: readonly Name[]): Promise<Record<Name, string>> {
  const paths = {} as Record<Name, string>;
  for (const name of names) paths[name] = await suitableOnPath(name) ?? cached(name) ?? await install(name);
  return paths;
}

/** Every executable file of that name on the PATH, in order. */
export function findOnPath(name: string): string[] {
  return (Deno.env.get("PATH") ?? "").split(delimiter).filter(Boolean).map((dir) => resolve(dir, name)).filter(
    (path) => existsSync(path) && statSync(path).isFile() && (statSync(path).mode & 0o111) !== 0,
  );
}

async function suitableOnPath(name: ProgramName): Promise<string | undefined> {
  const { versionArgs } = PROGRAMS[name];
  for (const path of findOnPath(name)) {
    if (!versionArgs) return path;
    const { stdout } = await new Deno.Command(path, { args: versionArgs, env: { KUBECONFIG: "/dev/null" } }).output();
    if (new TextDecoder().decode(stdout).includes(`v${KUBERNETES_MINOR}.`)) return path;
  }
}

function cacheDir(): string {
  return join(Deno.env.get("XDG_CACHE_HOME") || join(homedir(), ".cache"), "kapp-sandbox");
}

const condaPrefix = (name: ProgramName) => join(cacheDir(), `conda-${PROGRAMS[name].condaPackage.replace("=", "-")}`);
const releasePrefix = (name: ProgramName) => join(cacheDir(), `release-${KUBERNETES_MINOR}-${name}`);

function cached(name: ProgramName): string | undefined {
  return [condaPrefix(name), releasePrefix(name)].map((prefix) => join(prefix, "bin", name)).find(existsSync);
}

async function install(name: ProgramName): Promise<string> {
  const failures: string[] = [];
  for (const installer of [installFromConda, installFromRelease]) {
    try {
      await installer(name);
      const path = cached(name);
      if (path) return path;
    } catch (error) {
      if (!(error instanceof SandboxError)) throw error;
      failures.push(error.message);
    }
  }
  const wanted = PROGRAMS[name].versionArgs ? `${name} ${KUBERNETES_MINOR}` : name;
  throw new SandboxError([
    `Cannot find or install ${wanted}.`,
    ...failures.map((failure) => `- ${failure}`),
    `Put it on the PATH, or install micromamba, which can fetch conda-forge's ${PROGRAMS[name].condaPackage}.`,
  ].join("\n"));
}

async function installFromConda(name: ProgramName): Promise<void> {
  const [conda] = ["micromamba", "mamba", "conda"].flatMap(findOnPath);
  if (!conda) throw new SandboxError("None of micromamba, mamba and conda is on the PATH");
  const { condaPackage } = PROGRAMS[name];
  console.error(`Installing ${condaPackage} from conda-forge into ${cacheDir()}`);
  await fillAtomically(condaPrefix(name), async (prefix) => {
    const args = ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "-c", "conda-forge"];
    const { success, stderr } = await new Deno.Command(conda, { args: [...args, condaPackage] }).output();
    if (!success) throw new SandboxError(`${conda} failed: ${new TextDecoder().decode(stderr).trim()}`);
  });
}

async function installFromRelease(name: ProgramName): Promise<void> {
  const platform = { os: Deno.build.os, arch: Deno.build.arch === "aarch64" ? "arm64" : "amd64" };
  const release = PROGRAMS[name].release?.(platform);
  if (!release) throw new SandboxError(`Its makers publish no download with a checksum for ${platform.os}`);
  console.error(`Downloading ${release.url} into ${cacheDir()}`);
  await fillAtomically(releasePrefix(name), async (prefix) => {
    await Deno.mkdir(join(prefix, "bin"), { recursive: true });
    await downloadProgram(release, join(prefix, "bin", name));
  });
}

/** The folder appears whole or not at all. These programs hold no path of their own, so they survive the move. */
async function fillAtomically(destination: string, fill: (prefix: string) => Promise<void>): Promise<void> {
  await Deno.mkdir(cacheDir(), { recursive: true });
  const staging = await Deno.makeTempDir({ dir: cacheDir(), prefix: "partial-" });
  try {
    const prefix = join(staging, "prefix");
    await fill(prefix);
    await Deno.rename(prefix, destination).catch((error) => {
      const anotherProcessWon = existsSync(destination);
      if (!anotherProcessWon) throw error;
    });
  } finally {
    await Deno.remove(staging, { recursive: true });
  }
}
