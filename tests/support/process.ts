import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { ROOT } from "./paths.ts";
import { until } from "./until.ts";

/** `code` is -1 if a signal ended the process. */
export type Result = { code: number; signal?: string; stdout: string; stderr: string };

/** `env` is the whole environment. A variable that is undefined is left out. */
export type RunOptions = { stdin?: string | Uint8Array; env?: Record<string, string | undefined>; cwd?: string };

export type Running = {
  pid: number;
  /** What it has printed so far. */
  output: { stdout: string; stderr: string };
  result: Promise<Result>;
  kill(signal?: NodeJS.Signals): void;
  write(stdin: string | Uint8Array): void;
  closeStdin(): void;
  /** Resolves to all output so far, once either stream has the text. Rejects if the process ends without it. */
  waitFor(text: string | RegExp): Promise<string>;
};

/** The command under test. KAPP_TEST_COMMAND can name another: a path, or a JSON array of a path and arguments. */
export function kappCommand(): string[] {
  const command = Deno.env.get("KAPP_TEST_COMMAND");
  if (command) return command.startsWith("[") ? JSON.parse(command) : [command];
  return [Deno.execPath(), "run", "-A", "--quiet", "--config", join(ROOT, "deno.json"), join(ROOT, "main.ts")];
}

/** Starts a program. Its standard input stays open unless `stdin` is given. */
export function startProcess([program, ...args]: string[], { stdin, env = {}, cwd }: RunOptions = {}): Running {
  const defined = Object.fromEntries(Object.entries(env).filter(([, value]) => value !== undefined));
  const child = spawn(program, args, { cwd, env: defined });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (chunk) => output[name] += chunk);
  }
  // A program may well exit without reading its input.
  child.stdin.on("error", () => {});
  if (stdin !== undefined) child.stdin.end(stdin);

  let ended = false;
  const result = once(child, "close").then(([code, signal]): Result => {
    ended = true;
    child.stdin.destroy();
    return { code: code ?? -1, ...signal && { signal }, ...output };
  });

  async function waitFor(text: string | RegExp): Promise<string> {
    const all = () => output.stdout + output.stderr;
    const found = () => typeof text === "string" ? all().includes(text) : text.test(all());
    const cause = await until(`the process prints ${text}`, () => found() || ended).catch((error) => error);
    if (!found()) throw new Error(`The process did not print ${text}. It printed:\n${all()}`, { cause });
    return all();
  }

  return {
    pid: child.pid!,
    output,
    result,
    // In Deno, `child.kill` sends only its first signal.
    kill: (signal = "SIGTERM") => void (ended || signalIfAlive(child.pid!, signal)),
    write: (data) => void child.stdin.write(data),
    closeStdin: () => void child.stdin.end(),
    waitFor,
  };
}

/** Runs a program to its end. Without `stdin` its input is empty. */
export function runProcess(command: string[], options: RunOptions = {}): Promise<Result> {
  return startProcess(command, { ...options, stdin: options.stdin ?? "" }).result;
}

function signalIfAlive(pid: number, signal: NodeJS.Signals): void {
  try {
    Deno.kill(pid, signal as Deno.Signal);
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  }
}
