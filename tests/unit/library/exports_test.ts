import assert from "node:assert/strict";
import { join } from "node:path";
import { fixturePath, ROOT } from "../../support/paths.ts";

const SNAPSHOT = fixturePath("library", "exports.txt");
const BUILT_IN = "AbortSignal AsyncIterable Error Promise Record Symbol Uint8Array".split(" ");
const DECLARATION = /^((async )?function|class|type|interface|const|enum|namespace) /;
const MEMBER = /^ {2}(readonly |override )*([a-z]\w*\??(: |\()|\[)/;

/** What `deno doc` says of the library, without the prose and the places. */
function declarations() {
  const { stdout, stderr, success } = new Deno.Command(Deno.execPath(), {
    args: ["doc", join(ROOT, "lib", "mod.ts")],
    cwd: ROOT,
    env: { NO_COLOR: "1" },
  }).outputSync();
  assert.ok(success, new TextDecoder().decode(stderr));
  // The module's own comment comes first, and its examples declare things too.
  const symbols = new TextDecoder().decode(stdout).split(/^Defined in .*$/m).filter((text) => !text.includes("```"));
  return symbols.flatMap((text) => text.split("\n")).filter((line) => DECLARATION.test(line) || MEMBER.test(line));
}

Deno.test("the library's exports, types included, are those of the snapshot", () => {
  const lines = declarations();
  const text = `${lines.join("\n")}\n`;
  // Whatever is in the snapshot is promised to callers. Add to it with KAPP_TEST_UPDATE=1, and take nothing away.
  if (Deno.env.get("KAPP_TEST_UPDATE")) Deno.writeTextFileSync(SNAPSHOT, text);
  assert.equal(text, Deno.readTextFileSync(SNAPSHOT));

  const exported = lines.flatMap((line) => /^(?:class|type) (\w+)/.exec(line)?.[1] ?? []);
  const used = lines.filter((line) => !line.includes("constructor(")).join("\n").match(/(?<!")\b[A-Z]\w+/g);
  const hidden = new Set(used).difference(new Set([...exported, ...BUILT_IN]));
  assert.deepEqual([...hidden], [], "Every type that an export names is exported, so the snapshot covers it");
});
