/** `deno task notices`: writes the licences of all the code that builds contain. A test keeps the file current. */
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { bundle } from "./bundle.ts";
import { BuildError, NOTICES, ROOT, runScript, scratchDirectory } from "./support.ts";

type Package = { name: string; version: string; license: string; dir: string };

const INTRODUCTION = `The binaries, the bundle and the npm package of kapp-deno contain the software below.
"deno task notices" writes this file.
`;

const RUNTIME_HEADING = `Deno (MIT), in the binaries only
It includes V8 and other libraries, whose licences are with its source at https://github.com/denoland/deno`;

export async function renderNotices(): Promise<string> {
  const sources = (await Promise.all(["main.ts", "lib/mod.ts"].map(bundledSources))).flat();
  const packages = new Map(
    sources.filter((source) => !source.startsWith(join(ROOT, "lib")) && source !== join(ROOT, "main.ts"))
      .map((source) => packageAt(dirname(source)))
      .map((found) => [`${found.name} ${found.version} (${found.license})`, found]),
  );
  return [
    INTRODUCTION,
    ...[...packages.keys()].sort().map((heading) => section(heading, licenceOf(packages.get(heading)!))),
    section(RUNTIME_HEADING, Deno.readTextFileSync(join(import.meta.dirname!, "deno_license.txt"))),
  ].join("\n");
}

/** The source map tells which files went in. A package's declared dependencies include some that never do. */
async function bundledSources(entry: string): Promise<string[]> {
  using scratch = scratchDirectory();
  const dir = Deno.realPathSync(scratch.path);
  await bundle(entry, { args: ["--sourcemap=external", "--output", join(dir, "out.js")] });
  const { sources }: { sources: string[] } = JSON.parse(Deno.readTextFileSync(join(dir, "out.js.map")));
  // The others are stubs that the bundler made up.
  return sources.filter((source) => !source.startsWith("deno:")).map((source) => resolve(dir, source));
}

/** A package may have nameless package.json files in its folders. */
function packageAt(dir: string): Package {
  const file = join(dir, "package.json");
  const manifest = existsSync(file) ? JSON.parse(Deno.readTextFileSync(file)) : {};
  if (manifest.name && manifest.version) return { ...manifest, dir };
  if (dirname(dir) === dir) throw new BuildError("A bundled file belongs to no package");
  return packageAt(dirname(dir));
}

function licenceOf({ name, dir }: Package): string {
  const files = [...Deno.readDirSync(dir)].map((file) => file.name).filter((file) =>
    /^(licen[cs]e|notice)/i.test(file)
  );
  if (files.length === 0) throw new BuildError(`The package ${name} has no licence file`);
  return files.sort().map((file) => Deno.readTextFileSync(join(dir, file))).join("\n");
}

function section(heading: string, text: string): string {
  return `${"=".repeat(80)}\n${heading}\n\n${text.replaceAll("\r\n", "\n").trim()}\n`;
}

if (import.meta.main) {
  await runScript({ out: join(ROOT, NOTICES) }, async ({ out }) => Deno.writeTextFileSync(out, await renderNotices()));
}
