import { createHash } from "node:crypto";
import { basename, join } from "node:path";
import type { Release } from "./program_catalog.ts";
import { SandboxError } from "./sandbox_error.ts";

const DOWNLOAD_TIMEOUT = 10 * 60_000;

/** Writes a release's program to `destination`, and only if the download has the checksum that its makers published. */
export async function downloadProgram({ url, checksumUrl, member }: Release, destination: string): Promise<void> {
  const expected = checksumOf(basename(url), new TextDecoder().decode(await download(checksumUrl)));
  const bytes = await download(url);
  const actual = createHash("sha256").update(bytes).digest("hex");
  if (actual !== expected) {
    throw new SandboxError(`${url} has the SHA-256 checksum ${actual}, but ${checksumUrl} gives ${expected ?? "none"}`);
  }
  await Deno.writeFile(destination, member ? await extract(bytes, member) : bytes, { mode: 0o755 });
}

/** Reads either a bare checksum or the lines that `sha256sum` prints. */
function checksumOf(file: string, listing: string): string | undefined {
  const rows = listing.trim().split("\n").map((line) => line.trim().split(/\s+\*?/));
  return rows.find(([, name]) => name === undefined || name === file)?.[0];
}

async function download(url: string): Promise<Uint8Array> {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT) });
    const bytes = await response.bytes();
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    return bytes;
  } catch (cause) {
    throw new SandboxError(`Cannot download ${url}: ${(cause as Error).message}`, { cause });
  }
}

async function extract(archive: Uint8Array, member: string): Promise<Uint8Array> {
  const dir = await Deno.makeTempDir();
  try {
    const file = join(dir, "release.tar.gz");
    await Deno.writeFile(file, archive);
    const { success, stdout, stderr } = await new Deno.Command("tar", { args: ["-xzOf", file, member] }).output();
    if (!success) throw new SandboxError(`Cannot unpack ${member}: ${new TextDecoder().decode(stderr).trim()}`);
    return stdout;
  } finally {
    await Deno.remove(dir, { recursive: true });
  }
}
