import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { scriptCommand } from "./components.ts";
import { cleanEnvironment, prepareEnvironment, sandboxEnvironment } from "./environment.ts";
import { CONTROL_SOCKET, readSettings, SANDBOX_PROGRAMS, type SandboxSettings, writeLayout } from "./layout.ts";
import { KUBERNETES_MINOR } from "./program_catalog.ts";
import { ensurePrograms } from "./programs.ts";
import { SandboxError } from "./sandbox_error.ts";

/** A real control plane on loopback, with a simulated node. */
export type Sandbox = SandboxSettings & {
  /** The whole environment for a child process that is to use this cluster and no other. */
  env: Record<string, string>;
  /** Kills the API server, as a crash would. */
  stopApiServer(): Promise<void>;
  /** Starts the API server on its old port if it is not running, and resolves once it is ready. */
  startApiServer(): Promise<void>;
  restartApiServer(): Promise<void>;
};

/** A sandbox that this process started. It ends with this process at the latest. */
export type OwnedSandbox = Sandbox & AsyncDisposable & {
  /** Ends its processes and removes its directory. */
  stop(): Promise<void>;
  /** Resolves once it is gone: to the reason if a component failed, and otherwise to the empty string. */
  ended: Promise<string>;
};

/**
 * Starts a sandbox, installing its programs if need be, and resolves once the cluster works.
 * `dir` must be empty or absent, because it is removed at the end; the default is a temporary directory.
 * `kubernetes` is a minor version, such as `1.29`.
 */
export async function startSandbox(options: { dir?: string; kubernetes?: string } = {}): Promise<OwnedSandbox> {
  if (Deno.build.os === "windows") throw new SandboxError("The sandbox does not run on Windows. Use WSL.");
  const { kubernetes = KUBERNETES_MINOR } = options;
  const programs = await ensurePrograms(SANDBOX_PROGRAMS, { kubernetes });
  const dir = options.dir ? claimDirectory(resolve(options.dir)) : Deno.makeTempDirSync({ prefix: "kapp-sandbox-" });
  prepareEnvironment(await writeLayout(dir, { kubernetes, programs }));
  const sandbox = attachSandbox(dir);

  const [deno, ...args] = scriptCommand("./supervisor.ts");
  const supervisor = spawn(deno, args, { cwd: dir, env: cleanEnvironment(), detached: true });
  const ended = Promise.all([text(supervisor.stderr), once(supervisor, "exit")]).then(([problem, [, signal]]) => {
    rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
    return signal ? `its supervisor got ${signal}` : problem;
  });
  const outcome = await Promise.race([once(supervisor.stdout, "data"), ended]);
  if (typeof outcome === "string") throw new SandboxError(`The sandbox did not start: ${outcome}`);

  const stop = async () => {
    supervisor.stdin.destroy();
    await ended;
  };
  return { ...sandbox, ended, stop, [Symbol.asyncDispose]: stop };
}

/** Uses the sandbox that another process keeps running in that directory. */
export function attachSandbox(dir: string): Sandbox {
  const settings = readSettings(dir);
  const control = async (command: "stop" | "start") => {
    const socket = connect(join(settings.dir, CONTROL_SOCKET));
    socket.write(`${command}\n`);
    await text(socket);
  };
  return {
    ...settings,
    env: sandboxEnvironment(settings),
    stopApiServer: () => control("stop"),
    startApiServer: () => control("start"),
    restartApiServer: () => control("stop").then(() => control("start")),
  };
}

function claimDirectory(dir: string): string {
  try {
    if (existsSync(dir) && readdirSync(dir).length > 0) throw new Error("it is not empty, and is removed at the end");
    Deno.mkdirSync(dir, { recursive: true, mode: 0o700 });
    return dir;
  } catch (cause) {
    throw new SandboxError(`Cannot keep a sandbox in ${dir}: ${(cause as Error).message}`, { cause });
  }
}
