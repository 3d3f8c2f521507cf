import assert from "node:assert/strict";
import { basename, join } from "node:path";
import { scratchDirectory } from "../../../scripts/build/support.ts";
import { importCircles } from "../../../scripts/import_circles.ts";

const cases = [
  ["an import", 'import { a } from "../a.ts";', ["a.ts b.ts c.ts a.ts"]],
  ["an import of types over several lines", 'import type {\n  A,\n} from "../a.ts";', ["a.ts b.ts c.ts a.ts"]],
  ["a re-export", 'export * from "../b.ts";', ["b.ts c.ts b.ts"]],
  ["a lazy import", 'await import("../b.ts");', ["b.ts c.ts b.ts"]],
  ["nothing, where two files only share a third", 'import "node:fs";', []],
];
for (const [name, source, expected] of cases) {
  Deno.test(`the check for import circles finds ${name}`, () => {
    using scratch = scratchDirectory();
    Deno.mkdirSync(join(scratch.path, "in"));
    const files = { "a.ts": 'import "./b.ts";\nimport "./in/c.ts";', "b.ts": 'import "./in/c.ts";', "in/c.ts": source };
    for (const [path, text] of Object.entries(files)) Deno.writeTextFileSync(join(scratch.path, path), text);
    assert.deepEqual(importCircles(scratch.path).map((circle) => circle.map((it) => basename(it)).join(" ")), expected);
  });
}
