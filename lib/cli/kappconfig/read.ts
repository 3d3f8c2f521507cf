import { relative } from "node:path";
import { fileOperation } from "../files.ts";
import type { Flags } from "../flags/resolve.ts";
import { findKappconfigs } from "./find.ts";
import type { Kappconfig } from "./layer.ts";

const MAX_BYTES = 256 * 1024;

/** The files that apply, nearest first: the one that `--kappconfig` names, none if that is empty, or those found. */
export async function readKappconfigs(flags: Flags): Promise<Kappconfig[]> {
  const named = flags.isSet("kappconfig");
  const paths = named
    ? [flags.string("kappconfig")].filter(Boolean)
    : findKappconfigs(Deno.cwd()).map((path) => relative(Deno.cwd(), path));
  if (paths.length === 0) return [];
  const { parseKappconfig } = await import("./parse.ts");
  return paths.map((path) => parseKappconfig(readBytes(path, named), { path, named }));
}

/** A file that was found could be a link to a device that never ends. A named one may be a pipe. */
function readBytes(path: string, named: boolean): Uint8Array {
  return fileOperation(`Reading ${path}`, () => {
    if (!named && !Deno.statSync(path).isFile) throw new Error("not a regular file");
    using file = Deno.openSync(path);
    const buffer = new Uint8Array(MAX_BYTES + 1);
    for (let size = 0; size <= MAX_BYTES;) {
      const count = file.readSync(buffer.subarray(size));
      if (count === null) return buffer.subarray(0, size);
      size += count;
    }
    throw new Error(`larger than the limit of ${MAX_BYTES / 1024} KiB`);
  });
}
