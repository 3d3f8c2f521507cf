import assert from "node:assert/strict";
import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { writePrivateFile } from "../../../lib/cli/files.ts";
import { directoryOf } from "../sources/loading.ts";

Deno.test("a private file replaces a link, and leaves what it pointed to", async () => {
  using dir = directoryOf({ precious: "old" });
  symlinkSync(dir.at("precious"), dir.at("plan"));
  await writePrivateFile(dir.at("plan"), new TextEncoder().encode("new"));
  assert.deepEqual(["precious", "plan"].map((name) => readFileSync(dir.at(name), "utf8")), ["old", "new"]);
});

Deno.test("a file that does not fit leaves the old one whole", async () => {
  using dir = directoryOf({ config: "old" });
  const module = import.meta.resolve("../../../lib/base/replace_file.ts");
  const script = `(await import("${module}")).replaceFile(Deno.args[0], "x".repeat(40_000_000))`;
  // The limit on a file's size gives a short write, as a full disk does.
  const args = [
    "-c",
    'trap "" XFSZ; ulimit -f 20000; exec "$@"',
    "sh",
    Deno.execPath(),
    "eval",
    script,
    dir.at("config"),
  ];
  const { success, stderr } = await new Deno.Command("sh", { args }).output();
  assert.deepEqual([success, /EFBIG|too large/i.test(new TextDecoder().decode(stderr))], [false, true]);
  assert.deepEqual([readdirSync(dir.path), readFileSync(dir.at("config"), "utf8")], [["config"], "old"]);
});
