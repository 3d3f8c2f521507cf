/** The npm package's `kapp` command. It starts the program on the Deno that npm installed, or else runs it on Node. */
import { spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import { constants } from "node:os";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { startedUnderNohup } from "../../lib/cli/runtime/node.ts";
import { DENO_ARGS, DENO_VARIABLES, NOHUP_VARIABLE, SAVED_PREFIX } from "./launch.ts";

const PROGRAM = new URL("command/launched.js", import.meta.url);

function fail(message: string): never {
  console.error(`kapp: Error: ${message}`);
  process.exit(1);
}

/** Deno is tried first, because a failure of the real run could not be told from a deploy that failed half-way. */
function workingDeno(): string | undefined {
  try {
    const deno = createRequire(import.meta.url)("deno/install_api.cjs").runInstall();
    const { stdout } = spawnSync(deno, ["-V"], { encoding: "utf8", stdio: ["ignore", "pipe", "ignore"] });
    return stdout?.startsWith("deno ") ? deno : undefined;
  } catch {
    // The optional dependency was left out, or has no build for this system.
    return undefined;
  }
}

function runOnDeno(deno: string): void {
  const env = { ...process.env, ...DENO_VARIABLES };
  for (const name of Object.keys(DENO_VARIABLES)) {
    env[SAVED_PREFIX + name] = process.env[name] === undefined ? "" : `=${process.env[name]}`;
  }
  if (startedUnderNohup(fs)) env[NOHUP_VARIABLE] = "1";
  const args = [...DENO_ARGS, fileURLToPath(PROGRAM), ...process.argv.slice(2)];
  const child = spawn(deno, args, { env, stdio: "inherit" });
  child.on("error", (error) => fail(`Cannot start Deno: ${error.message}`));
  child.on("exit", (code, signal) => {
    // On its way out Node 20 restores the terminal's modes, and aborts if the terminal has gone.
    for (const descriptor of [0, 1, 2]) fs.closeSync(descriptor);
    process.exit(code ?? 128 + constants.signals[signal!]);
  });

  if (process.platform === "win32") {
    // The console tells the child itself, and `kill` would end it before it could free the app's lock.
    for (const signal of ["SIGINT", "SIGBREAK"]) process.on(signal, () => {});
  } else {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const) {
      process.on(signal, () => child.kill(signal));
    }
  }
}

async function runOnNode(): Promise<void> {
  // This is the newest part of Node that the program uses. It came with 22.15 and 23.11.
  if (!process.execve) {
    fail(
      `Deno is not installed or cannot start here, and without it kapp needs Node 22.15 or later, not ${process.version}.\n` +
        "Upgrade Node or, on a system other than Alpine, install kapp with its optional dependency 'deno'.",
    );
  }
  await import(PROGRAM.href);
}

const deno = workingDeno();
if (deno) runOnDeno(deno);
else await runOnNode();
