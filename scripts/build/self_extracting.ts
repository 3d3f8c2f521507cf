/** One file made of launcher.sh, a Deno binary and the program, for when `deno compile` cannot be used. */
import { Buffer } from "node:buffer";
import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { hideLazyChunks } from "./bundle.ts";
import { DENO_ARGS, DENO_VARIABLES, SAVED_PREFIX } from "./launch.ts";
import { NOTICES, ROOT, runProgram, scratchDirectory, sha256 } from "./support.ts";

type Parts = {
  /** The path of a Deno binary for the target. */
  deno: string;
  /** What `bundleChunks` wrote. */
  chunks: string;
  target: string;
  version: string;
};

/** The payload's position is padded to this width, so that writing it does not move it. */
const POSITION_WIDTH = 6;

export async function writeSelfExtracting(file: string, parts: Parts): Promise<void> {
  const { payload, programSize } = await archive(parts);
  const values = {
    VERSION: parts.version,
    TARGET: parts.target,
    BUILD: `${parts.version}-${sha256(payload).slice(0, 16)}`,
    TOTAL_SIZE: String(programSize),
    DENO_ARGS: DENO_ARGS.join(" "),
  };
  const startingAt = (position: number) =>
    launcher({ ...values, PAYLOAD_START: String(position).padEnd(POSITION_WIDTH) });
  Deno.writeFileSync(file, Buffer.concat([startingAt(startingAt(0).length + 1), payload]), { mode: 0o755 });
}

/** `programSize` is the bytes of Deno and the chunks together, by which the launcher knows a whole cache. */
async function archive({ deno, chunks }: Parts): Promise<{ payload: Uint8Array; programSize: number }> {
  using scratch = scratchDirectory();
  const members = { deno, app: chunks, LICENSE: join(ROOT, "LICENSE"), [NOTICES]: join(ROOT, NOTICES) };
  for (const [name, source] of Object.entries(members)) {
    cpSync(source, join(scratch.path, name), { recursive: true, dereference: true });
  }
  hideLazyChunks(join(scratch.path, "app"));
  // The variable stops the tar of macOS from adding a file of attributes beside each member.
  const options = { cwd: scratch.path, env: { COPYFILE_DISABLE: "1" } };
  await runProgram(["tar", "-czf", "payload.tgz", ...Object.keys(members)], options);
  const program = ["deno", ...readdirSync(chunks).map((name) => join("app", name))];
  const programSize = program.reduce((sum, name) => sum + Deno.statSync(join(scratch.path, name)).size, 0);
  return { payload: Deno.readFileSync(join(scratch.path, "payload.tgz")), programSize };
}

function launcher(values: Record<string, string>): Uint8Array {
  // V8's compiled code is kept in DENO_DIR. Deno would stop at a ~/.npmrc that it cannot read.
  const exports = Object.entries({ ...DENO_VARIABLES, DENO_DIR: "$_kapp_dir/cache", HOME: "$_kapp_dir" })
    .map(([name, value]) => `export ${SAVED_PREFIX}${name}="\${${name}+=$${name}}" ${name}="${value}"`);
  const script = Deno.readTextFileSync(join(import.meta.dirname!, "launcher.sh"))
    .replace("# @EXPORTS@", () => exports.join("\n"))
    .replace(/@([A-Z_]+)@/g, (_, name) => values[name]);
  return new TextEncoder().encode(script);
}
