import assert from "node:assert/strict";
import { eventPrinter } from "../../../lib/cli/reporting.ts";
import { relayLog } from "../../../lib/apply/pod_logs.ts";
import { flagsOf } from "../../../lib/settings/command.ts";
import { parseCommandLine } from "../../../lib/cli/command_line.ts";
import { commandLineLayer, Flags } from "../../../lib/settings/resolve.ts";
import { WriteQueue } from "../../../lib/cli/write_queue.ts";
import { Output } from "../../../lib/render/output.ts";
import { runProcess } from "../../support/process.ts";

Deno.test("WriteQueue keeps the order of both streams through short and refused writes", async () => {
  const written = [];
  let calls = 0;
  const queue = new WriteQueue((_, bytes) => {
    const taken = bytes.subarray(0, calls++ % 3);
    written.push(...taken);
    return Promise.resolve(taken.length);
  });
  for (const [index, text] of ["one ", "twö ", "three ", "四"].entries()) {
    queue.add(index % 2 ? "stderr" : "stdout", text);
  }
  await queue.drained();
  assert.deepEqual([new TextDecoder().decode(new Uint8Array(written)), queue.size], ["one twö three 四", 0]);
});

Deno.test("WriteQueue goes on with one stream after the other broke", async () => {
  const streams = [];
  const queue = new WriteQueue((stream, bytes) => {
    streams.push(stream);
    return stream === "stdout" ? Promise.reject(new Error("gone")) : Promise.resolve(bytes.length);
  });
  for (const stream of ["stdout", "stderr", "stdout"]) queue.add(stream, "text");
  await queue.drained();
  assert.deepEqual([streams, queue.broken("stdout").reason.message], [["stdout", "stderr"], "gone"]);
});

/** Prints 40 MB of logs to a reader that starts only afterwards. */
async function logsToLateReader(args) {
  const reading = Promise.withResolvers();
  const read = { stdout: "", stderr: "" };
  const queue = new WriteQueue(async (stream, bytes) => {
    await reading.promise;
    read[stream] += new TextDecoder().decode(bytes);
    return bytes.length;
  });
  const [stdout, stderr] = ["stdout", "stderr"].map((stream) => (text) => queue.add(stream, text));
  const output = new Output({ mode: "piped", stdout, stderr });
  const line = parseCommandLine(args);
  const flags = new Flags(flagsOf(line.command), [commandLineLayer(line.given)]);
  const cleanups = [];
  const emit = eventPrinter({ line, flags, output, cleanups, host: { unwritten: () => queue.size } });
  for (let i = 0; i < 400; i++) emit({ type: "log", pod: "web", container: "main", text: `${"x".repeat(100_000)}\n` });
  const held = queue.size;
  reading.resolve();
  for (const cleanup of cleanups) cleanup();
  await output.finish();
  await queue.drained();
  return { held, lines: read.stdout.split("\n").length - 1, stderr: read.stderr };
}

Deno.test("a deploy's logs hold a bounded backlog for a stalled reader, and count what they skip", async () => {
  const { held, lines, stderr } = await logsToLateReader(["deploy"]);
  assert.ok(held < 17_000_000, `${held}`);
  assert.equal(stderr, `kapp: Warning: Skipped ${400 - lines} log lines, because the output was not being read\n`);
});

Deno.test("followed logs reach a stalled reader whole", async () => {
  const { lines, stderr } = await logsToLateReader(["logs", "-f"]);
  assert.deepEqual([lines, stderr], [400, ""]);
});

Deno.test("output into a full non-blocking pipe is neither repeated nor lost", async () => {
  const texts = ["no newline", "a line\n".repeat(20_000), "x".repeat(9000), "end"];
  const [runtime, queue] = ["runtime/current.ts", "write_queue.ts"].map((name) =>
    import.meta.resolve(`../../../lib/cli/${name}`)
  );
  const program = `import { runtime } from "${runtime}"; import { WriteQueue } from "${queue}";
    const queue = new WriteQueue(runtime.write);
    const texts = await new Response(Deno.stdin.readable).json();
    for (const text of texts) queue.add("stdout", text);
    setTimeout(() => console.error("waiting"), 50);
    await queue.drained();`;
  // `dd` puts the pipe into non-blocking mode and fills it. The reader starts once the program has met that.
  const script = `set -o pipefail; mkfifo go
    { dd if=/dev/zero oflag=nonblock bs=4096 2>/dev/null; "$@" 2>go; } | { read -r <go; head -c 999999 | tr -d '\\0'; }`;
  const cwd = Deno.makeTempDirSync();
  try {
    const command = ["bash", "-c", script, "bash", Deno.execPath(), "eval", "--no-config", program];
    const { stdout } = await runProcess(command, { cwd, env: Deno.env.toObject(), stdin: JSON.stringify(texts) });
    assert.ok(stdout === texts.join(""), `${stdout.length} characters`);
  } finally {
    Deno.removeSync(cwd, { recursive: true });
  }
});

Deno.test("a log is read no further while its reader is behind", async () => {
  const steps = [];
  const cluster = { logs: () => ReadableStream.from(["one", "two"]) };
  const pod = { metadata: { name: "web" }, status: { containerStatuses: [{ name: "main", state: { running: {} } }] } };
  const whenRead = () => new Promise((resolve) => setTimeout(resolve)).then(() => void steps.push("read"));
  await relayLog(cluster, pod, { container: "main", whenRead, emit: ({ text }) => text && steps.push(text) });
  assert.deepEqual(steps, ["one", "read", "two", "read"]);
});
