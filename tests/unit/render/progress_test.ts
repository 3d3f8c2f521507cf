import assert from "node:assert/strict";
import { LiveSummary } from "../../../lib/render/live_summary.ts";
import { ProgressPrinter } from "../../../lib/render/progress.ts";
import { capture, printed, ref, TERMINAL } from "./capture.ts";

const START = new Date(2030, 0, 1, 4, 0, 0).getTime();
const RES = "pod/web (v1) namespace: shop";

function observed(readiness, rest = {}) {
  return { type: "observed", ref: ref("web", "Pod"), wait: "reconcile", readiness, children: [], causes: [], ...rest };
}

const pending = observed({ state: "waiting", reason: "Pending" });
const applying = { type: "applying", count: 1, done: 0, total: 1 };
const applied = { type: "applied", ref: ref("web", "Pod"), op: "create" };
const run = [applying, applied, { ...applying, type: "waiting" }, observed({ state: "ready" }), {
  type: "completed",
  total: 1,
}];

/** A number among the events moves the clock on by that many seconds. */
function report(events, options = {}, outputOptions = {}) {
  return printed((output) => {
    let time = START;
    const printer = new ProgressPrinter(output, { mode: "auto", now: () => time, ...options });
    for (const event of events) typeof event === "number" ? time += event * 1000 : printer.print(event);
    printer.close();
  }, outputOptions);
}

const RUN_LINES = [
  "---- applying 1 changes [0/1 done] ----",
  `create ${RES}`,
  "---- waiting on 1 changes [0/1 done] ----",
  `ok: reconcile ${RES}`,
  "---- applying complete [1/1 done] ----",
  "---- waiting complete [1/1 done] ----",
].map((line) => `4:00:00AM: ${line}\n`).join("");

const modes = [
  ["auto prints in a log", "auto", {}, RUN_LINES],
  ["auto scrolls through a short run on a terminal", "auto", { terminal: TERMINAL }, RUN_LINES],
  ["auto is dropped under --tty=false", "auto", { mode: "piped" }, ""],
  ["plain prints even under --tty=false", "plain", { mode: "piped" }, RUN_LINES],
  ["quiet prints nothing", "quiet", {}, ""],
];
for (const [name, mode, outputOptions, expected] of modes) {
  Deno.test(`--progress=${name}`, async () => {
    const { stdout, stderr } = await report([...run, { type: "warning", text: "careful" }], { mode }, outputOptions);
    assert.deepEqual([stdout, stderr], [expected, "kapp: Warning: careful\n"]);
  });
}

Deno.test("--progress=json prints one event a line, and no blank line before an error", async () => {
  const events = [...run, { type: "log", pod: "web", container: "main", text: "\x1b\x9b\n::error::" }];
  const { stdout } = await printed((output) => {
    const printer = new ProgressPrinter(output, { mode: "json", now: () => 0 });
    events.forEach((event) => printer.print(event));
    output.error("broke");
  }, { mode: "piped" });
  const lines = stdout.slice(0, -1).split("\n").map((line) => JSON.parse(line));
  assert.deepEqual(lines, events.map((event) => ({ time: "1970-01-01T00:00:00.000Z", ...event, version: 1 })));
});

Deno.test("the same lines come once a minute, but again in the next app's run", async () => {
  const { stdout } = await report([pending, 30, pending, 30, pending, { type: "planned" }, 1, pending]);
  assert.deepEqual(stdout.match(/\S+(?=: ongoing)/g), ["4:00:00AM", "4:01:00AM", "4:01:01AM"]);
});

Deno.test("reasons, causes and children stand under their object", async () => {
  const example = { kind: "Pod", namespace: "shop", name: "web", container: "main" };
  const causes = [{ reason: "CrashLoopBackOff", message: "back-off", count: 300, example, logs: ["panic"] }];
  const children = [{ ref: ref("kid", "Pod"), readiness: { state: "failed", reason: "Dead" } }];
  const { stdout } = await report([{ ...applied, retry: "busy" }, { ...pending, causes, children }]);
  const lines = stdout.replaceAll("4:00:00AM: ", "").split("\n");
  assert.deepEqual(lines.slice(1, 4), [" ^ Retryable error: busy", `ongoing: reconcile ${RES}`, " ^ Pending"]);
  assert.match(lines.slice(4, 6).join("\n"), /^ \^ .*CrashLoopBackOff.*\n {5}.*panic$/);
  assert.deepEqual(lines.slice(6), [" L fail: waiting on pod/kid (v1) namespace: shop", "    ^ Dead", ""]);
});

Deno.test("logs lose their colours, and take the prefixes that were asked for", async () => {
  const source = { pod: "web", container: "main" };
  const events = [{ type: "log-stream", ...source, state: "started" }, {
    type: "log",
    ...source,
    text: "\x1b[31mhi\x1b[0m\r",
  }];
  assert.equal((await report(events)).stdout, "logs | # starting tailing 'web > main' logs\nlogs | web > main | hi\n");
  assert.equal((await report(events, { logPrefix: "", containerTag: false }, { mode: "piped" })).stdout, "hi\n");
});

Deno.test("server warnings can be turned off, and a lock's holder is always named", async () => {
  const locked = { type: "locked", app: { name: "a", namespace: "n" }, holder: "ci", since: "noon" };
  const events = [{ type: "server-warning", text: "old API" }, locked, locked];
  assert.equal((await report(events)).stdout, "Warning: old API\n");
  const { stdout, stderr } = await report(events, { serverWarnings: false });
  assert.equal(stdout, "");
  assert.equal(stderr, "kapp: Warning: App 'a' (namespace: n) is locked by ci since noon; waiting for it\n");
});

Deno.test("an object that was planned again shows its new diff, even when quiet", async () => {
  const change = { ref: ref("web", "Pod"), op: "update", before: { a: 1 }, after: { a: 2 } };
  const { stdout } = await report([{ type: "replanned", change }], { mode: "quiet" });
  assert.match(stdout, /changed since it was planned.*@@ update pod\/web.*- a: 1\n.*\+ a: 2\n/s);
});

Deno.test("long work on a terminal scrolls only what went wrong", async () => {
  const events = [applying, 6, applied, pending, observed({ state: "failed", reason: "Dead" })];
  const { stdout } = await report(events, {}, { terminal: TERMINAL });
  assert.deepEqual(stdout.split("\n").slice(1), [`4:00:06AM: fail: reconcile ${RES}`, "4:00:06AM:  ^ Dead", ""]);
});

Deno.test("a live summary is drawn for many changes, and erased at the end", async () => {
  const drawn = Promise.withResolvers();
  let screen = "";
  const { output } = capture({ terminal: TERMINAL, stdout: (text) => drawn.resolve(screen += text) });
  const printer = new ProgressPrinter(output, { mode: "auto", now: () => START });
  printer.print({ ...applying, total: 100 });
  await drawn.promise;
  printer.close();
  assert.equal(screen, "[--------------------] 0/100 done, 0 waiting (0s)\n\r\x1b[1A\x1b[J");
});

Deno.test("a live summary lists the slowest first, within the terminal's size", () => {
  const summary = new LiveSummary(0);
  summary.record({ ...applying, total: 4 }, 0);
  summary.record(observed({ state: "waiting", reason: "長".repeat(40) }), 0);
  for (const name of ["a", "b"]) summary.record({ ...applied, ref: ref(name) }, 60_000);
  summary.record(observed({ state: "ready" }, { ref: ref("a") }), 61_000);
  assert.deepEqual(summary.lines(65_000, { columns: 52, rows: 24 }), [
    { text: "[#####---------------] 1/4 done, 2 waiting (1m5s)", style: "bold" },
    `   1m5s  ${RES}`,
    `         ^ ${"長".repeat(20)}`,
    "     5s  configmap/b (v1) namespace: shop",
  ]);
  assert.equal(summary.lines(65_000, { columns: 52, rows: 3 }).length, 2);
});
