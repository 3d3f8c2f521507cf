import { messageOf } from "../resource/errors.ts";
import { type Host, Interrupt } from "./host.ts";
import { run } from "./run.ts";

/** A wrapper such as npm's or `timeout` forwards the signal that the whole process group got, so one arrives twice. */
const SIGNAL_ECHO_MS = 200;

/** Runs the command line of this process, and ends the process. */
export async function runProcess(): Promise<never> {
  const interrupts = new AbortController();
  const unread = new AbortController();
  listenForSignals(interrupts);
  abortOnStrayErrors(interrupts);
  const host: Host = {
    env: Deno.env.toObject(),
    stdout: writerTo(Deno.stdout, unread),
    stderr: writerTo(Deno.stderr, new AbortController()),
    readStdin: (buffer) => Deno.stdin.read(buffer),
    stdinIsTerminal: Deno.stdin.isTerminal(),
    terminal: Deno.stdout.isTerminal() ? { size: terminalSize } : undefined,
    signal: interrupts.signal,
    unread: unread.signal,
  };
  const code = await run(Deno.args, host);

  // A reader that left, as `head` does, had all that it wanted. A full disk lost output that somebody needs.
  const { aborted, reason } = unread.signal;
  if (aborted && !(reason instanceof Deno.errors.BrokenPipe || reason instanceof Deno.errors.ConnectionReset)) {
    host.stderr(`kapp: Error: Writing to standard output: ${messageOf(reason)}\n`);
    Deno.exit(1);
  }
  Deno.exit(code);
}

function listenForSignals(interrupts: AbortController): void {
  let firstAt: number | undefined;
  for (const name of ["SIGINT", Deno.build.os === "windows" ? "SIGBREAK" : "SIGTERM"] as const) {
    Deno.addSignalListener(name, () => {
      const interrupt = new Interrupt(name);
      firstAt ??= performance.now();
      if (performance.now() - firstAt > SIGNAL_ECHO_MS) Deno.exit(interrupt.exitCode);
      interrupts.abort(interrupt);
    });
  }
}

/** By default an error outside any awaited promise ends the process at once, with the lock held and a stack trace. */
function abortOnStrayErrors(interrupts: AbortController): void {
  addEventListener("unhandledrejection", (event) => {
    event.preventDefault();
    interrupts.abort(event.reason);
  });
  addEventListener("error", (event) => {
    event.preventDefault();
    interrupts.abort(event.error);
  });
}

/** After a failed write the rest is dropped: losing the output must not stop a deploy half-way. */
function writerTo(stream: { writeSync(bytes: Uint8Array): number }, broken: AbortController): (text: string) => void {
  const encoder = new TextEncoder();
  return (text) => {
    let bytes = encoder.encode(text);
    while (bytes.length > 0 && !broken.signal.aborted) {
      try {
        bytes = bytes.subarray(stream.writeSync(bytes));
      } catch (error) {
        // A parent may hand down a pipe in non-blocking mode, which refuses writes while it is full.
        if (error instanceof Deno.errors.WouldBlock) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
        else broken.abort(error);
      }
    }
  };
}

function terminalSize(): { columns: number; rows: number } {
  try {
    const size = Deno.consoleSize();
    if (size.columns > 0 && size.rows > 0) return size;
  } catch {
    // The terminal has gone away.
  }
  return { columns: 80, rows: 24 };
}
