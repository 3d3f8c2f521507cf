/** `deno task bundle [--out FILE] [--version V]`: the whole command as one minified file, by default dist/kapp.js. */
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { VERSION } from "../../lib/base/version.ts";
import { BuildError, buildVersion, DIST, ROOT, runDeno, runScript, scratchDirectory } from "./support.ts";

const VERSION_MODULE = join(ROOT, "lib", "base", "version.ts");

/**
 * For its own platform, `deno bundle` makes every start load `node:module`, which costs more than all of `kapp version`.
 * `supplyCommonJs` makes up for that.
 */
const WITHOUT_REQUIRE = ["--external=node:*", "--platform=browser"];

/** Writes the one-file bundle. It runs from anywhere, with `deno run` or after `deno install`. */
export async function bundleCommand(file: string, { version }: { version?: string } = {}): Promise<void> {
  Deno.mkdirSync(dirname(file), { recursive: true });
  await bundle("main.ts", { args: ["--minify", "--output", resolve(file)], version });
}

/**
 * Writes the command in chunks, so that a run loads only the code and the `node:` modules that it uses. It starts at
 * `launched.js`.
 */
export async function bundleChunks(dir: string, { version }: { version?: string } = {}): Promise<void> {
  await bundle("scripts/build/launched.ts", { args: ["--minify", "--code-splitting", "--outdir", dir], version });
  // Otherwise a package.json further up would decide what kind of module these are.
  Deno.writeTextFileSync(join(dir, "package.json"), '{ "type": "module" }\n');
}

/**
 * Before it starts, `deno run` reads every chunk that an `import("…")` names, which is a third of the time of
 * `kapp version`. This turns those names into expressions. `deno compile` needs them as they were.
 */
export function hideLazyChunks(dir: string): void {
  const chunks = new Set(Array.from(Deno.readDirSync(dir), ({ name }) => name));
  for (const chunk of chunks) {
    const code = Deno.readTextFileSync(join(dir, chunk))
      .replace(/\bimport\("\.\/([^"]+)"\)/g, (call, name) => chunks.has(name) ? `import(["./${name}"][0])` : call);
    Deno.writeTextFileSync(join(dir, chunk), code);
  }
}

/** Runs `deno bundle` on a module of the checkout, with `version` in the place of the checkout's own. */
export async function bundle(entry: string, options: { args: string[]; version?: string }): Promise<void> {
  using scratch = scratchDirectory();
  const version = buildVersion(options.version);
  const stamp = version === VERSION ? [] : ["--import-map", writeStampingMap(scratch.path, version)];
  await runDeno(["bundle", "--frozen", ...WITHOUT_REQUIRE, ...stamp, ...options.args, entry]);
  const after = (flag: string) => options.args.find((_, i) => options.args[i - 1] === flag);
  const dir = after("--outdir");
  const files = dir ? Array.from(Deno.readDirSync(dir), ({ name }) => join(dir, name)) : [after("--output")!];
  for (const file of files.filter((name) => name.endsWith(".js"))) supplyCommonJs(resolve(ROOT, file));
}

/** A bundled CommonJS package still requires built-in modules and reads `__filename`, which a module does not have. */
function supplyCommonJs(file: string): void {
  const code = Deno.readTextFileSync(file);
  if (!/\btypeof require\b|\b__filename\b/.test(code)) return;
  const names = "var require = (name) => globalThis.process.getBuiltinModule(name), __filename = import.meta.url;";
  Deno.writeTextFileSync(file, code.replace(/^(#!.*\n)?/, (shebang) => shebang + names));
}

/** An import map that swaps the version's module for an edited copy, so that no tracked file has to change. */
function writeStampingMap(dir: string, version: string): string {
  const source = Deno.readTextFileSync(VERSION_MODULE);
  const stamped = source.replace(` VERSION = "${VERSION}"`, ` VERSION = "${version}"`);
  if (stamped === source) throw new BuildError(`Cannot find where ${VERSION_MODULE} sets VERSION`);
  const copy = join(dir, "version.ts");
  Deno.writeTextFileSync(copy, stamped);

  const imports = { [pathToFileURL(VERSION_MODULE).href]: pathToFileURL(copy).href };
  const map = join(dir, "import_map.json");
  Deno.writeTextFileSync(map, JSON.stringify({ imports }));
  return map;
}

if (import.meta.main) {
  await runScript({ out: join(DIST, "kapp.js"), version: VERSION }, async ({ out, version }) => {
    await bundleCommand(out, { version });
    console.log(`Wrote ${out}`);
  });
}
