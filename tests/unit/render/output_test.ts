import assert from "node:assert/strict";
import * as fc from "fast-check";
import { wantsColour } from "../../../lib/render/colour.ts";
import { errorText } from "../../../lib/render/error.ts";
import { chooseMode } from "../../../lib/render/output.ts";
import { KappError } from "../../../lib/base/errors.ts";
import { capture, printed } from "./capture.ts";

function oneOfEach(output) {
  output.message("target");
  output.progress("step");
  output.block("body\n");
  output.table({ title: "Things", columns: [{ key: "name" }], rows: [{ name: "<a>" }] });
  output.warning("careful");
  output.error(new KappError("broke"));
}

Deno.test("decorated output spaces all items but those that flow", async () => {
  const { stdout, stderr } = await printed(oneOfEach);
  assert.equal(stdout, "target\n\nstep\nbody\n\nThings\n\nName  \n<a>  \n\n");
  assert.equal(stderr, "kapp: Warning: careful\nkapp: Error: broke\n");
});

Deno.test("piped output keeps only blocks and rows", async () => {
  assert.equal((await printed(oneOfEach, { mode: "piped" })).stdout, "body\n\n<a>\t\n\n");
});

Deno.test("JSON output is one uncoloured document, with only warnings on stderr", async () => {
  const { stdout, stderr } = await printed(oneOfEach, { mode: "json", colour: true });
  assert.deepEqual(JSON.parse(stdout), {
    Tables: [{ Content: "", Header: { name: "Name" }, Rows: [{ name: "<a>" }], Notes: null }],
    Blocks: ["body\n"],
    Lines: ["target", "step\n", "kapp: Error: broke"],
  });
  assert.match(stdout, /^\{\n {4}"Tables".*"\\u003ca\\u003e".*\}$/s);
  assert.equal(stderr, "kapp: Warning: careful\n");
});

Deno.test("later items wait for a message that is not known yet", async () => {
  const { output, streams } = capture();
  const target = Promise.withResolvers();
  output.messageWhenKnown(target.promise);
  output.messageWhenKnown(Promise.reject(new Error("never printed")));
  output.block("body\n");
  output.warning("careful");
  assert.deepEqual(streams.writes, []);
  target.resolve("target");
  await output.finish();
  assert.deepEqual(streams.writes, ["target\n\nbody\n", "kapp: Warning: careful\n"]);
});

Deno.test("thousands of lines take a few writes", async () => {
  const { writes, stdout } = await printed((output) => {
    for (let i = 0; i < 10_000; i++) output.progress("a line of text");
  });
  assert.equal(stdout.length, 150_000);
  assert.equal(writes.length, 3);
});

Deno.test("a batch is written without being asked for", async () => {
  const written = Promise.withResolvers();
  capture({ stdout: written.resolve }).output.progress("step");
  assert.equal(await written.promise, "step\n");
});

Deno.test("a footer is erased before anything else is written, and drawn again below it", async () => {
  const { writes } = await printed((output) => {
    output.footer(["one", "two"]);
    output.footer(["one", "two"]);
    output.warning("careful");
    output.progress("step");
    output.footer([]);
  });
  const erase = "\r\x1b[2A\x1b[J";
  assert.deepEqual(writes, ["one\ntwo\n", erase, "kapp: Warning: careful\n", "one\ntwo\n", `${erase}step\n`]);
});

const unsafe = [
  ["an escape sequence", "a\x1b]0;title\x07\x9b2J\rb", "a\\x1b]0;title\\x07\\x9b2J\\x0db"],
  ["a GitHub command", "a\n  ::add-mask::x\n::error file=a::b", "a\n  \\x3a:add-mask::x\n\\x3a:error file=a::b"],
  ["a bracketed command", "a ##[error]b ##vso[task.complete]", "a \\x23#[error]b \\x23#vso[task.complete]"],
  [
    "nothing in ordinary text",
    "::1 localhost\n## title\tstd::vector::size",
    "::1 localhost\n## title\tstd::vector::size",
  ],
];
for (const [name, text, expected] of unsafe) {
  Deno.test(`Output escapes ${name}`, async () => {
    assert.equal((await printed((output) => output.block(text))).stdout, expected);
    const { stdout } = await printed((output) => output.block(text), { mode: "json" });
    assert.deepEqual(JSON.parse(stdout).Blocks, [text]);
    assert.doesNotMatch(stdout, /[^\P{Cc}\n]|##\[|##vso/u);
  });
}

Deno.test("data keeps text that looks like a CI command", async () => {
  assert.equal((await printed((output) => output.block("  ::group::a\n", { data: true }))).stdout, "  ::group::a\n");
});

Deno.test("no kind of item lets a control character through", async () => {
  const property = fc.asyncProperty(fc.string({ unit: "binary-ascii" }), async (text) => {
    const { writes } = await printed((output) => {
      for (const method of ["message", "progress", "block", "prompt", "echo", "warning", "error"]) output[method](text);
      output.table({ title: text, columns: [{ key: "a" }, { key: "b" }], rows: [{ a: text, b: text }], notes: [text] });
    });
    assert.doesNotMatch(writes.join(""), /[^\P{Cc}\t\n]/u);
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
});

const errors = [
  ["at each capitalised cause", "a: B: c: D", "a:\n  B: c:\n    D"],
  ["nothing inside brackets", "a (b: C) [d: E]: F", "a (b: C) [d: E]:\n  F"],
  ["only the first line", "a: B\nc: D", "a:\n  B\nc: D"],
  ["past an unmatched bracket", "expected ']': Then", "expected ']':\n  Then"],
];
for (const [name, message, expected] of errors) {
  Deno.test(`errorText() wraps ${name}`, () => assert.equal(errorText(new Error(message)), `kapp: Error: ${expected}`));
}

Deno.test("errorText() puts a hint on a line of its own", () => {
  assert.equal(errorText(new KappError("no", { hint: "Try: A\nor B" })), "kapp: Error: no\nkapp: Hint: Try: A\n  or B");
});

Deno.test("chooseMode() lets --json beat a terminal, and a terminal beat --tty=false", () => {
  assert.equal(chooseMode({ json: true, tty: true, terminal: true }), "json");
  assert.equal(chooseMode({ json: false, tty: false, terminal: true }), "decorated");
  assert.equal(chooseMode({ json: false, tty: false, terminal: false }), "piped");
});

const colours = [
  ["on a terminal", { terminal: true }, true],
  ["in a pipe", {}, false],
  ["on a dumb terminal", { terminal: true, env: { TERM: "dumb" } }, false],
  ["under NO_COLOR", { terminal: true, env: { NO_COLOR: "1" } }, false],
  ["under an empty NO_COLOR", { terminal: true, env: { NO_COLOR: "" } }, true],
  ["under FORCE_COLOR=0", { terminal: true, env: { FORCE_COLOR: "0" } }, false],
  ["under FORCE_COLOR=2", { env: { FORCE_COLOR: "2", NO_COLOR: "1" } }, true],
  ["with --color=false", { env: { FORCE_COLOR: "1" }, allowed: false }, false],
];
for (const [name, sources, expected] of colours) {
  Deno.test(`wantsColour() is ${expected} ${name}`, () => {
    assert.equal(wantsColour({ env: {}, terminal: false, allowed: true, ...sources }), expected);
  });
}
