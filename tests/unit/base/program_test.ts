import assert from "node:assert/strict";
import { join, relative } from "node:path";
import { findProgram } from "../../../lib/base/find_program.ts";
import { runProgram } from "../../../lib/base/program.ts";

const env = { PATH: Deno.env.get("PATH") };
const shell = (script, options) => runProgram("sh", { args: ["-c", script], env, ...options });

Deno.test("runProgram() passes input, and gives the output", async () => {
  assert.equal(String(await shell("cat", { input: "é\n" })), "é\n");
  assert.equal(String(await shell("cat")), "");
});

const failures = [
  ["an exit status", "echo why >&2; exit 3", {}, { message: "exit code 3", code: 3, stderr: "why\n" }],
  ["an exit before the input is read", "exit 4", { input: "x".repeat(1 << 20) }, { code: 4 }],
  ["a signal", "kill -9 $$", {}, { message: "SIGKILL" }],
  ["a timeout", "exec sleep 600", { timeout: 10 }, { code: "timeout" }],
  ["endless output", "exec yes", { maxBytes: 1000 }, { code: "too much output" }],
];
for (const [name, script, options, expected] of failures) {
  Deno.test(`runProgram() reports ${name}`, () => assert.rejects(shell(script, options), expected));
}

Deno.test("runProgram() reports a program that is missing", () =>
  assert.rejects(runProgram("no-such-program", { args: [], env, input: "text" }), { code: "ENOENT" }));

Deno.test("runProgram() throws the signal's reason, before or after the start", async () => {
  const [controller, reason] = [new AbortController(), new Error("Enough")];
  const running = shell("exec sleep 600", { signal: controller.signal });
  controller.abort(reason);
  for (const call of [running, shell("true", { signal: controller.signal })]) {
    await assert.rejects(call, (error) => error === reason);
  }
});

Deno.test("findProgram() passes over relative entries, folders and files that cannot be run", () => {
  const root = Deno.makeTempDirSync();
  try {
    const [folder, text, program] = ["folder", "text", "program"].map((name) => join(root, name));
    for (const path of [join(folder, "tool"), text, program]) Deno.mkdirSync(path, { recursive: true });
    Deno.writeTextFileSync(join(text, "tool"), "");
    Deno.writeTextFileSync(join(program, "tool"), "", { mode: 0o755 });
    assert.equal(findProgram("tool", { PATH: [folder, text, program].join(":") }), join(program, "tool"));
    assert.equal(findProgram("tool", { PATH: relative(Deno.cwd(), program) }), undefined);
  } finally {
    Deno.removeSync(root, { recursive: true });
  }
});
