/**
 * The parent of a sandbox's processes. It runs in the sandbox's directory as the leader of a new process group, prints
 * one line once the cluster works, and ends everything when its standard input closes. That happens however the
 * process that started it ends, even by `kill -9`.
 */
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, rmSync, writeSync } from "node:fs";
import { createServer } from "node:net";
import process from "node:process";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { AdminApi } from "./admin_api.ts";
import { type Component, componentCommands } from "./components.ts";
import { serveEgressGuard } from "./egress_guard.ts";
import { CONTROL_SOCKET, EGRESS_SOCKET, readSettings } from "./layout.ts";

const START_TIMEOUT = 180_000;

const settings = readSettings(".");
const commands = componentCommands(settings);
const api = new AdminApi(settings);
const running = new Map<Component, ChildProcess>();

function start(component: Component): void {
  const [program, ...args] = commands[component];
  const log = openSync(`${component}.log`, "a");
  const child = spawn(program, args, { stdio: ["ignore", log, log] });
  closeSync(log);
  running.set(component, child);
  child.on("error", (error) => shutDown(`${component} did not start: ${error.message}`));
  child.on("exit", () => {
    if (running.get(component) === child) shutDown(`${component} ended. ${endOfLog(component)}`);
  });
}

async function stop(component: Component): Promise<void> {
  const child = running.get(component);
  running.delete(component);
  if (child?.kill("SIGKILL")) await once(child, "exit");
}

function endOfLog(component: Component): string {
  const lines = Deno.readTextFileSync(`${component}.log`).trimEnd().split("\n");
  return `Its log ends:\n${lines.slice(-10).join("\n")}`;
}

async function awaitServed(path: string, component: Component): Promise<void> {
  const deadline = Date.now() + START_TIMEOUT;
  while (!await api.serves(path)) {
    if (Date.now() > deadline) await shutDown(`${component} did not become ready. ${endOfLog(component)}`);
    await sleep(100);
  }
}

async function startApiServer(): Promise<void> {
  if (!running.has("apiserver")) start("apiserver");
  await awaitServed("/readyz", "apiserver");
}

let shuttingDown: Promise<never> | undefined;

function shutDown(problem?: string): Promise<never> {
  return shuttingDown ??= (async () => {
    await Promise.all([...running.keys()].map(stop));
    rmSync(settings.dir, { recursive: true, force: true, maxRetries: 3 });
    if (problem) writeSync(process.stderr.fd, problem);
    process.exit(problem ? 1 : 0);
  })();
}

/** Each connection sends `stop` or `start`, and is closed once the API server is gone or ready. */
function serveControl(): void {
  createServer((client) => {
    client.on("error", () => client.destroy());
    createInterface({ input: client }).once("line", async (command) => {
      await (command === "stop" ? stop("apiserver") : startApiServer());
      client.end();
    });
  }).listen(CONTROL_SOCKET);
}

// Should this process itself be killed, the shell's input closes and it kills the whole group.
spawn("/bin/sh", ["-c", "read -r line; kill -9 0"], { stdio: ["pipe", "ignore", "ignore"] });
process.stdin.on("end", () => shutDown()).resume();
process.on("SIGTERM", () => shutDown());

serveEgressGuard(EGRESS_SOCKET);
serveControl();
start("etcd");
await startApiServer();
start("controllers");
start("node");
await awaitServed("/api/v1/nodes/fake-node", "node");
await awaitServed("/api/v1/namespaces/default/serviceaccounts/default", "controllers");
console.log("ready");
