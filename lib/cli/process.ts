import { messageOf } from "../base/errors.ts";
import { type Host, Interrupt } from "./host.ts";
import { run } from "./run.ts";
import { runtime } from "./runtime/current.ts";
import type { SignalName } from "./runtime/runtime.ts";
import { WriteQueue } from "./write_queue.ts";

/** A wrapper such as npm's or `timeout` forwards the signal that the whole process group got, so one arrives twice. */
const SIGNAL_ECHO_MS = 200;

/** How long an interrupted run waits for somebody to read the rest of its output. */
const LAST_WORDS_MS = 2000;

/**
 * Write errors that are no failure: the reader exited, as `head` does. Others, such as a full disk, lose needed output.
 */
const READER_LEFT = ["EPIPE", "ECONNRESET"];

/**
 * Runs the command line of this process, and ends the process. A launcher passes `nohup` if it was started with SIGHUP
 * ignored and could not hand that down.
 */
export async function runProcess({ nohup = false } = {}): Promise<never> {
  const interrupts = new AbortController();
  const interrupted = listenForSignals(interrupts, { nohup });
  // By default such an error ends the process at once, with the lock held and a stack trace.
  runtime.onStrayError((error) => interrupts.abort(error));
  const queue = new WriteQueue(runtime.write);
  const host: Host = {
    env: runtime.env(),
    stdout: (text) => queue.add("stdout", text),
    stderr: (text) => queue.add("stderr", text),
    unwritten: () => queue.size,
    written: () => queue.drained(),
    readStdin: runtime.readStdin,
    stdinIsTerminal: runtime.isTerminal("stdin"),
    terminal: runtime.isTerminal("stdout") ? { size: terminalSize } : undefined,
    signal: interrupts.signal,
    unread: queue.broken("stdout"),
  };
  const code = await run(runtime.args, host);

  const givenUp = interrupted.then(({ exitCode }) =>
    new Promise<number>((resolve) => setTimeout(() => resolve(exitCode), LAST_WORDS_MS))
  );
  runtime.exit(await Promise.race([finishOutput(queue, { host, code }), givenUp]));
}

/** Waits until all output is written, and gives the exit code. */
async function finishOutput(queue: WriteQueue, { host, code }: { host: Host; code: number }): Promise<number> {
  await queue.drained();
  const { aborted, reason } = host.unread;
  // After a hang-up the terminal is gone, and the exit code already tells of that.
  if (!aborted || READER_LEFT.includes(reason.code) || host.signal.reason instanceof Interrupt) return code;
  host.stderr(`kapp: Error: Writing to standard output: ${messageOf(reason)}\n`);
  await queue.drained();
  return 1;
}

/** Resolves at the first signal. A later one ends the process at once. */
function listenForSignals(interrupts: AbortController, { nohup }: { nohup: boolean }): Promise<Interrupt> {
  const { promise, resolve } = Promise.withResolvers<Interrupt>();
  let firstAt: number | undefined;
  const listen = (name: SignalName) =>
    runtime.onSignal(name, () => {
      const interrupt = new Interrupt(name);
      firstAt ??= performance.now();
      // A second SIGHUP does not force an exit: the shell and the kernel both send one, and no user is left to insist.
      if (name !== "SIGHUP" && performance.now() - firstAt > SIGNAL_ECHO_MS) runtime.exit(interrupt.exitCode);
      interrupts.abort(interrupt);
      resolve(interrupt);
    });

  // This comes first, since any listener makes Deno take over SIGHUP. Where the runtime cannot tell, the clue is that
  // `nohup` leaves no output on a terminal.
  const ignored = nohup || (runtime.ignoresHangUp() ?? !(runtime.isTerminal("stdout") || runtime.isTerminal("stderr")));
  listen("SIGINT");
  if (runtime.windows) listen("SIGBREAK");
  else {
    listen("SIGTERM");
    if (ignored) runtime.onSignal("SIGHUP", () => {});
    else listen("SIGHUP");
  }
  return promise;
}

function terminalSize(): { columns: number; rows: number } {
  try {
    const size = runtime.terminalSize();
    if (size.columns > 0 && size.rows > 0) return size;
  } catch {
    // The terminal has gone away.
  }
  return { columns: 80, rows: 24 };
}
