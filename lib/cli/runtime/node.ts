// deno-lint-ignore-file no-process-global -- An import of a `node:` module would be loaded on Deno too, at every start.
import { statusIgnoresHangUp } from "./hang_up.ts";
import type { Runtime } from "./runtime.ts";

const DESCRIPTORS = { stdin: 0, stdout: 1, stderr: 2 };
const RETRY_MS = 5;

export function nodeRuntime(): Runtime {
  const fs = process.getBuiltinModule("node:fs");
  const tty = process.getBuiltinModule("node:tty");
  return {
    args: process.argv.slice(2),
    pid: process.pid,
    windows: process.platform === "win32",
    env: () => ({ ...process.env }),
    cwd: () => process.cwd(),
    lstat: (path) => fs.lstatSync(path),
    hostname: () => process.getBuiltinModule("node:os").hostname(),
    // `process.stdin` would read past a prompt's answer, and `process.stdout` blocks on a terminal that is paused.
    readStdin: (buffer) =>
      new Promise((resolve, reject) => {
        const read = () =>
          fs.read(DESCRIPTORS.stdin, buffer, 0, buffer.length, null, (error, count) => {
            if (error?.code === "EAGAIN") setTimeout(read, RETRY_MS);
            else if (error && error.code !== "EOF") reject(error);
            else resolve(count || null);
          });
        read();
      }),
    write: (stream, bytes) =>
      new Promise((resolve, reject) => {
        fs.write(DESCRIPTORS[stream], bytes, (error, count) => {
          if (error?.code === "EAGAIN") resolve(0);
          else if (error) reject(error);
          else resolve(count);
        });
      }),
    isTerminal: (stream) => tty.isatty(DESCRIPTORS[stream]),
    terminalSize: () => ({ columns: process.stdout.columns, rows: process.stdout.rows }),
    ignoresHangUp: () => startedUnderNohup(fs),
    onSignal: (name, listener) => void process.on(name, listener),
    onStrayError: (listener) => void process.on("uncaughtException", listener).on("unhandledRejection", listener),
    exit(code) {
      // Node's own exit waits for every thread that is in a read or a write. Replacing the process does not.
      if (process.platform !== "win32" && process.getActiveResourcesInfo().some((name) => name.startsWith("FSReq"))) {
        process.execve!(process.execPath, [process.execPath, "--eval", `process.exitCode = ${code}`], {});
      }
      process.exit(code);
    },
  };
}

/**
 * Node stops ignoring signals before any script runs, so only two traces of `nohup` are left: a shell names the program
 * that it starts in `$_`, and a script that runs under `nohup` still ignores SIGHUP itself.
 */
export function startedUnderNohup(fs: { readFileSync(path: string, encoding: "utf8"): string }): boolean {
  return /(^|\/)nohup$/.test(process.env._ ?? "") ||
    statusIgnoresHangUp(() => fs.readFileSync(`/proc/${process.ppid}/status`, "utf8")) === true;
}
