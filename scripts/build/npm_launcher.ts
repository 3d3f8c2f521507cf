/** The npm package's `kapp` command. It runs on Node, and starts the program on the Deno that npm installed. */
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { DENO_ARGS, DENO_VARIABLES, SAVED_PREFIX } from "./launch.ts";

function fail(error: unknown): never {
  const [reason] = (error as Error).message.split("\n");
  console.error(`kapp: Error: Cannot start Deno: ${reason}`);
  console.error(
    "The command needs the optional dependency 'deno', which has no build for musl systems such as Alpine.",
  );
  process.exit(1);
}

function findDeno(): string {
  try {
    return createRequire(import.meta.url)("deno/install_api.cjs").runInstall();
  } catch (error) {
    fail(error);
  }
}

const env = { ...process.env, ...DENO_VARIABLES };
for (const name of Object.keys(DENO_VARIABLES)) {
  env[SAVED_PREFIX + name] = process.env[name] === undefined ? "" : `=${process.env[name]}`;
}
const program = fileURLToPath(new URL("command/launched.js", import.meta.url));
const child = spawn(findDeno(), [...DENO_ARGS, program, ...process.argv.slice(2)], { env, stdio: "inherit" });
child.on("error", fail);
child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal!]));

if (process.platform === "win32") {
  // The console tells the child itself, and `kill` would end it before it could free the app's lock.
  for (const signal of ["SIGINT", "SIGBREAK"]) process.on(signal, () => {});
} else {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const) {
    process.on(signal, () => child.kill(signal));
  }
}
