import { statusIgnoresHangUp } from "./hang_up.ts";
import type { Runtime, Stream } from "./runtime.ts";

const STATUS = "/proc/self/status";

/** Checks a permission without prompting, since nothing that needs one here is worth a prompt. */
function allowed(permission: Deno.PermissionDescriptor): boolean {
  return Deno.permissions.querySync(permission).state === "granted";
}

/** A pipe takes a write of this size whole or not at all. */
const PIECE = 4096;
/** Deno keeps text that is shorter than this and has no newline in a buffer of its own, even if the pipe refuses it. */
const LINE_BUFFER = 1024;
/**
 * Small writes are too slow for a flood of logs, so this much is written at once to a pipe that has never been full.
 */
const FLOOD = 4 * 1024 * 1024;
const NEWLINE = 10;
let everRefused = false;

/**
 * When a non-blocking pipe fills up during a write, Deno fails it without saying how much went through, and trying
 * again would repeat output. So it is given whole lines, in pieces that cannot be split.
 */
async function write(stream: Stream, bytes: Uint8Array): Promise<number> {
  const start = bytes.length > FLOOD && !everRefused ? bytes : bytes.subarray(0, PIECE);
  const piece = start.subarray(0, start.lastIndexOf(NEWLINE) + 1 || start.length);
  const count = await writeUnlessFull(stream, piece);
  if (count !== undefined) return count;
  if (stream === "stderr" || piece.length >= LINE_BUFFER || piece.at(-1) === NEWLINE) return 0;
  // An empty write sends what is in the buffer.
  while (await writeUnlessFull(stream, new Uint8Array()) === undefined) await new Promise((go) => setTimeout(go, 5));
  return piece.length;
}

async function writeUnlessFull(stream: Stream, bytes: Uint8Array): Promise<number | undefined> {
  try {
    return await Deno[stream].write(bytes);
  } catch (error) {
    if (!(error instanceof Deno.errors.WouldBlock)) throw error;
    everRefused = true;
  }
}

export function denoRuntime(): Runtime {
  return {
    args: Deno.args,
    pid: Deno.pid,
    windows: Deno.build.os === "windows",
    env: () => Deno.env.toObject(),
    cwd: () => Deno.cwd(),
    lstat: (path) => Deno.lstatSync(path),
    hostname: () => allowed({ name: "sys", kind: "hostname" }) ? Deno.hostname() : undefined,
    readStdin: (buffer) => Deno.stdin.read(buffer),
    write,
    isTerminal: (stream) => Deno[stream].isTerminal(),
    terminalSize: () => Deno.consoleSize(),
    ignoresHangUp: () =>
      allowed({ name: "read", path: STATUS }) ? statusIgnoresHangUp(() => Deno.readTextFileSync(STATUS)) : undefined,
    onSignal: (name, listener) => Deno.addSignalListener(name, listener),
    onStrayError(listener) {
      addEventListener("unhandledrejection", (event) => {
        event.preventDefault();
        listener(event.reason);
      });
      addEventListener("error", (event) => {
        event.preventDefault();
        listener(event.error);
      });
    },
    exit: (code) => Deno.exit(code),
  };
}
