/** `deno task check`: every static check. All of them run, so that one failure does not hide another. */
import { resolve } from "node:path";
import { importCircles } from "./import_circles.ts";

Deno.chdir(resolve(import.meta.dirname!, ".."));

async function deno(...args: string[]): Promise<boolean> {
  return (await new Deno.Command(Deno.execPath(), { args, stdin: "null" }).spawn().status).success;
}

/** Behind some mirrors Deno records where it fetched each package, which would break the lock for everyone else. */
function lockNamesNoHost(): boolean {
  const lines = Deno.readTextFileSync("deno.lock").split("\n").filter((line) => /"tarball"|:\/\//.test(line));
  if (lines.length > 0) console.error(`deno.lock must name no host. Remove these fields:\n${lines.join("\n")}`);
  return lines.length === 0;
}

function hasNoImportCircle(): boolean {
  const circles = importCircles("lib");
  for (const circle of circles) console.error(`These files import each other: ${circle.join(" -> ")}`);
  return circles.length === 0;
}

const checks: Record<string, () => boolean | Promise<boolean>> = {
  "lock file": lockNamesNoHost,
  "format": () => deno("fmt", "--check"),
  "lint": () => deno("lint"),
  "layering": () => deno("lint", "--config", "scripts/layering.json", "lib"),
  "import circles": hasNoImportCircle,
  "types": () => deno("check", "--quiet", "--frozen", "main.ts", "lib", "scripts", "tests/support"),
  "command reference": () => deno("task", "--quiet", "docs", "--check"),
};

const failed: string[] = [];
for (const [name, check] of Object.entries(checks)) {
  console.log(`Checking: ${name}`);
  if (!await check()) failed.push(name);
}
console.log(failed.length > 0 ? `These checks failed: ${failed.join(", ")}` : "All checks passed");
Deno.exit(failed.length > 0 ? 1 : 0);
