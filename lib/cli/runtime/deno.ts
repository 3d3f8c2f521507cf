import { statusIgnoresHangUp } from "./hang_up.ts";
import type { Runtime } from "./runtime.ts";

const STATUS = "/proc/self/status";

/** Nothing that is asked about here is worth a permission prompt. */
function allowed(permission: Deno.PermissionDescriptor): boolean {
  return Deno.permissions.querySync(permission).state === "granted";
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
    write: (stream, bytes) =>
      Deno[stream].write(bytes).catch((error) => error instanceof Deno.errors.WouldBlock ? 0 : Promise.reject(error)),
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
