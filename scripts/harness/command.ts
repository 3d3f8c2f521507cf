/** Runs the programs that the fault run, the churn run and the benchmark drive. */
import { resolve } from "node:path";
import { SandboxError } from "../sandbox/sandbox_error.ts";

export const ROOT = resolve(import.meta.dirname!, "..", "..");

/** `code` is null if a signal ended the process. `output` is standard output, and then standard error. */
export type Outcome = { code: number | null; output: string };

export type Launched = { outcome: Promise<Outcome>; kill(): void };

/** The kapp that a `--command` option names, as a path or a JSON array of a path and arguments, or else `main.ts`. */
export function commandFrom(option: string | undefined): string[] {
  if (!option) return [Deno.execPath(), "run", "-A", "--quiet", "--config", `${ROOT}/deno.json`, `${ROOT}/main.ts`];
  if (!option.startsWith("[")) return [option];
  try {
    return (JSON.parse(option) as unknown[]).map(String);
  } catch (cause) {
    throw new SandboxError(`--command must be a path or a JSON array, not ${option}`, { cause });
  }
}

/** `env` is the whole environment. `kill` is `kill -9`. */
export function launch([program, ...args]: string[], env: Record<string, string>): Launched {
  let child: Deno.ChildProcess;
  try {
    const streams = { stdin: "null", stdout: "piped", stderr: "piped" } as const;
    child = new Deno.Command(program, { args, env, clearEnv: true, ...streams }).spawn();
  } catch (cause) {
    throw new SandboxError(`Cannot run ${program}: ${(cause as Error).message}`, { cause });
  }
  let ended = false;
  const outcome = child.output().then(({ code, signal, stdout, stderr }): Outcome => {
    ended = true;
    const decoder = new TextDecoder();
    return { code: signal ? null : code, output: decoder.decode(stdout) + decoder.decode(stderr) };
  });
  return { outcome, kill: () => void (ended || child.kill("SIGKILL")) };
}

/** The end of a process's output, where its error is. */
export function lastLines({ output }: Outcome, count = 8): string {
  return output.trimEnd().split("\n").slice(-count).join("\n");
}

/** The value of a numeric option. */
export function wholeNumber(option: string, text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new SandboxError(`--${option} must be a whole number above zero, not ${text}`);
}
