/** `deno task compile [--out FILE] [--version V]`: the single binary for this machine, by default dist/kapp. */
import { join, resolve } from "node:path";
import { VERSION } from "../../lib/base/version.ts";
import { buildBinary, isWindows } from "./binary.ts";
import { bundleChunks } from "./bundle.ts";
import { buildVersion, DIST, runScript, scratchDirectory } from "./support.ts";

const HOST = { name: `${Deno.build.os}-${Deno.build.arch}`, triple: Deno.build.target };

export async function compileForHost(file: string, options: { version?: string } = {}): ReturnType<typeof buildBinary> {
  const version = buildVersion(options.version);
  using chunks = scratchDirectory();
  await bundleChunks(chunks.path, { version });
  return await buildBinary(resolve(file), { target: HOST, chunks: chunks.path, version, findDeno: Deno.execPath });
}

if (import.meta.main) {
  const out = join(DIST, isWindows(HOST) ? "kapp.exe" : "kapp");
  await runScript({ out, version: VERSION }, async ({ out, version }) => {
    console.log(`Wrote ${out} (${await compileForHost(out, { version })})`);
  });
}
