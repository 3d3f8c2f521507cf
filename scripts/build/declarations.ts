import { dirname, join } from "node:path";
import { runDeno, scratchDirectory } from "./support.ts";

/** A relative import of a module, up to its extension. */
const RELATIVE_IMPORT = /(?<=from "|import\(")(\.\.?\/[^"]+)\.[jt]s(?=")/g;

/** A connection is disposable, which a project with an older `target` would not understand. */
const LIBRARIES = '/// <reference lib="esnext.disposable" />\n';

/**
 * Writes the types of lib/mod.ts as `mod.d.ts` and the files that it leads to. The one file that
 * `deno bundle --declaration` makes would not do, because it keeps imports of files that it leaves out.
 */
export async function writeDeclarations(dir: string): Promise<void> {
  using emitted = scratchDirectory();
  await runDeno(["transpile", "--frozen", "--declaration", "--outdir", emitted.path, "lib/mod.ts"]);
  const files = new Set(["mod.d.ts"]);
  for (const file of files) {
    const text = Deno.readTextFileSync(join(emitted.path, "lib", file));
    for (const [, stem] of text.matchAll(RELATIVE_IMPORT)) files.add(join(dirname(file), `${stem}.d.ts`));
    Deno.mkdirSync(dirname(join(dir, file)), { recursive: true });
    const header = file === "mod.d.ts" ? LIBRARIES : "";
    Deno.writeTextFileSync(join(dir, file), header + text.replace(RELATIVE_IMPORT, "$1.js"));
  }
}
