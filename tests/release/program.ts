// The two programs that these tests compare. Each is used only as a command, through lib/mod.ts and over HTTP.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import type { TestContext } from "../support/cluster.ts";
import { ROOT } from "../support/paths.ts";
import {
  kappCommand,
  type Result,
  type Running,
  type RunOptions,
  runProcess,
  startProcess,
} from "../support/process.ts";

export const RELEASE = "5e7cb34";

const RUNS_AT_ONCE = 4;

export type Program = { command: string[]; library: string };

export const TODAY: Program = { command: kappCommand(), library: join(ROOT, "lib", "mod.ts") };

/** Options for `clusterTest` that skip the test, and say so, in a clone whose history lacks the release. */
export function needsRelease(): { ignore: boolean } {
  const ignore = spawnSync("git", ["cat-file", "-e", `${RELEASE}^{commit}`], { cwd: ROOT }).status !== 0;
  if (ignore) console.log(`Skipping the test that runs release ${RELEASE}, which is not in this clone's history.`);
  return { ignore };
}

/** Unpacks the release from git's history into the test's directory. */
export async function released(t: TestContext): Promise<Program> {
  const dir = join(t.dir, "release");
  Deno.mkdirSync(dir);
  const [archive, config, main] = ["source.tar", "deno.json", "main.ts"].map((name) => join(dir, name));
  const steps = [
    ["git", "-C", ROOT, "archive", "--output", archive, RELEASE, "main.ts", "lib", "deno.json", "deno.lock"],
    ["tar", "-xf", archive, "-C", dir],
    // Tests start kapp without the user's proxy variables, so its packages must be in the cache beforehand.
    [Deno.execPath(), "cache", "--quiet", "--config", config, main],
  ];
  for (const step of steps) {
    const { code, stderr } = await runProcess(step, { env: Deno.env.toObject() });
    assert.equal(code, 0, stderr);
  }
  return {
    command: [Deno.execPath(), "run", "-A", "--quiet", "--config", config, main],
    library: join(dir, "lib", "mod.ts"),
  };
}

export type Runner = {
  /** Runs a command line, whose words hold no spaces, and expects the exit code `code`, which defaults to 0. */
  (line: string, options?: RunOptions & { code?: number }): Promise<Result>;
  start(line: string, options?: RunOptions): Running;
};

export function runner(t: TestContext, { command }: Program): Runner {
  function start(line: string, { env, ...options }: RunOptions = {}): Running {
    const args = line.split(" ").filter(Boolean);
    const running = startProcess([...command, ...args], {
      cwd: t.dir,
      stdin: "",
      ...options,
      env: { ...t.env, ...env },
    });
    t.defer(() => {
      running.kill("SIGKILL");
      return running.result;
    });
    return running;
  }
  const lanes: Promise<unknown>[] = Array(RUNS_AT_ONCE).fill(Promise.resolve());
  return Object.assign(async (line: string, { code = 0, ...options }: RunOptions & { code?: number } = {}) => {
    const run = lanes.shift()!.then(() => start(line, options).result);
    lanes.push(run);
    const result = await run;
    assert.equal(result.code, code, `kapp ${line} exited with ${result.code}:\n${result.stdout}${result.stderr}`);
    return result;
  }, { start });
}

/** The rows of the first table in what `--json` printed. */
export function rowsOf({ stdout }: Result): Record<string, string>[] {
  return JSON.parse(stdout).Tables[0].Rows ?? [];
}
