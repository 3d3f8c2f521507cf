import process from "node:process";
import { InputError, KappError } from "../resource/errors.ts";
import type { Config } from "../rules/config.ts";
import { usesYtt, type YttRunner } from "../rules/ytt.ts";

type Environment = Record<string, string | undefined>;

const TIMEOUT = 60_000;
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

// Modules are fetched where they are used: few deploys run ytt, and a runner cannot await an import.

/** Relative PATH entries are skipped, so that a checked-out repository cannot supply the program. */
function findYtt(env: Environment): string {
  const fs = process.getBuiltinModule("node:fs");
  const { delimiter, isAbsolute, join } = process.getBuiltinModule("node:path");
  const name = process.platform === "win32" ? "ytt.exe" : "ytt";
  for (const directory of (env.PATH ?? env.Path ?? "").split(delimiter).filter((entry) => isAbsolute(entry))) {
    const path = join(directory, name);
    try {
      fs.accessSync(path, fs.constants.X_OK);
      if (fs.statSync(path).isFile()) return path;
    } catch {
      continue;
    }
  }
  throw new InputError("The kapp config has ytt rules, but there is no 'ytt' program on the PATH", {
    hint: "Install ytt (https://carvel.dev/ytt), or use copy, remove or cel rules instead.",
  });
}

/** Runs the `ytt` on `env`'s PATH, which is looked for on first use. */
export function yttProgram(env: Environment): YttRunner {
  let program: string | undefined;
  return (args, input) => {
    program ??= findYtt(env);
    const { spawnSync } = process.getBuiltinModule("node:child_process");
    const { status, signal, error, stdout, stderr } = spawnSync(program, args, {
      input,
      env,
      encoding: "utf8",
      timeout: TIMEOUT,
      maxBuffer: MAX_OUTPUT_BYTES,
    });
    if (status === 0) return stdout;
    const reason = stderr?.trim() || error?.message || (signal ? `Ended by ${signal}` : `Exit status ${status}`);
    throw new KappError(`Running ytt: ${reason}`, { cause: error });
  };
}

/** Fails while planning, rather than halfway through a deploy, if a rule needs ytt and there is none. */
export function requireYtt(config: Config, env: Environment): void {
  if (usesYtt(config)) findYtt(env);
}
