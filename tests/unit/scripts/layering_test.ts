import assert from "node:assert/strict";
import { join } from "node:path";
import layering from "../../../scripts/layering.ts";
import { ROOT } from "../../support/paths.ts";

const cases = [
  ["accepts an earlier layer", "model/a.ts", 'import "../diff/b.ts";', undefined],
  ["accepts a subfolder's own layer", "kube/auth/a.ts", 'import "../b.ts";', undefined],
  ["refuses a later layer", "diff/a.ts", 'import type { B } from "../model/b.ts";', /later layer/],
  ["refuses a lazy import", "kube/a.ts", 'await import("../cli/b.ts");', /later layer/],
  ["refuses a re-export", "mod.ts", 'export { b } from "./render/b.ts";', /later layer/],
  ["refuses a file outside lib", "cli/a.ts", 'import "../../scripts/b.ts";', /outside/],
  ["refuses I/O in a pure layer", "yaml/a.ts", 'import "node:fs/promises";', /no I\/O/],
  ["refuses an unknown folder", "util/a.ts", "export {};", /not a known layer/],
  ["refuses Deno in the library", "app/a.ts", "Deno.cwd();", /Node lacks/],
  ["refuses Deno in a command", "cli/a.ts", "Deno.cwd();", /Node lacks/],
  ["lets one file use Deno", "cli/runtime/deno.ts", "Deno.cwd();", undefined],
  ["refuses a bare specifier", "web/a.ts", 'import "hono";', /no import map/],
  ["refuses a bare specifier that is lazy", "render/a.ts", 'await import("string-width");', /no import map/],
  ["refuses a package without its version", "web/a.ts", 'export * from "npm:@hono/node-server";', /no import map/],
  ["accepts a full specifier", "web/a.ts", 'import "npm:@hono/node-server@2.2.0/conninfo";', undefined],
  ["refuses the environment", "kube/a.ts", "process.env.HOME;", /process.env/],
  ["refuses the environment by name", "kube/a.ts", 'import { env } from "node:process";', /process.env/],
  ["refuses printing", "render/a.ts", "console.log(1);", /console.log/],
  ["ignores comments and strings", "app/a.ts", '/** console.log(1) */ "Deno.env";', undefined],
  ["lets cli use the host", "cli/a.ts", "console.log(process.argv);", undefined],
];

for (const [name, file, source, expected] of cases) {
  Deno.test(`the layering check ${name}`, () => {
    const messages = Deno.lint.runPlugin(layering, join(ROOT, "lib", file), source).map(({ message }) => message);
    assert.match(messages.join("\n"), expected ?? /^$/);
  });
}
