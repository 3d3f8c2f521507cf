import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import type { TestContext } from "../support/cluster.ts";
import { fixturePath, ROOT } from "../support/paths.ts";
import { type Running, type RunOptions, runProcess, startProcess } from "../support/process.ts";
import { needsShared, sharedPath } from "../support/shared.ts";

/** Starts an installed kapp, in the test's directory unless told otherwise. */
export type Installed = (args: string[], options?: RunOptions) => Running;

/** Its whole environment is the sandbox's address and `env`. Standard input is empty unless it is given. */
export function installed(t: TestContext, command: string[], env: RunOptions["env"]): Installed {
  return (args, options = {}) => {
    const running = startProcess([...command, ...args], {
      cwd: t.dir,
      stdin: "",
      ...options,
      env: { KUBECONFIG: t.kubeconfig, KAPP_NAMESPACE: t.namespace, ...env, ...options.env },
    });
    t.defer(() => running.kill("SIGKILL"));
    return running;
  };
}

/** The standard output of a program that must succeed. */
export async function outputOf({ result }: Pick<Running, "result">): Promise<string> {
  const { code, stdout, stderr } = await result;
  assert.equal(code, 0, stdout + stderr);
  return stdout;
}

/** Runs npm, git or deno with the developer's own settings, which name their registry and caches. */
export function runTool(command: string[], cwd: string): Promise<string> {
  return outputOf({ result: runProcess(command, { cwd, env: Deno.env.toObject() }) });
}

/** Deploys, inspects and deletes an app that only a `.kappconfig` names. */
export async function assertMainJob(t: TestContext, kapp: Installed): Promise<void> {
  const { source, deployment } = needsShared("manifests", "microservices-demo").ignore
    ? { source: join(ROOT, "examples", "guestbook", "v1"), deployment: "web" }
    : { source: sharedPath("manifests", "microservices-demo")!, deployment: "frontend" };
  const cwd = Deno.makeTempDirSync({ dir: t.dir });
  cpSync(source, join(cwd, "k8s"), { recursive: true });
  Deno.writeTextFileSync(join(cwd, ".kappconfig"), "app: shop\ndeploy:\n  file: [k8s]\n");
  const path = `/apis/apps/v1/namespaces/${t.namespace}/deployments/${deployment}`;

  await outputOf(kapp(["deploy", "--yes"], { cwd }));
  assert.ok(await t.api.serves(path));
  assert.match(await outputOf(kapp(["inspect"], { cwd })), new RegExp(`${deployment}\\s+Deployment\\s.*\\bok\\b`));
  await outputOf(kapp(["delete", "--yes"], { cwd }));
  assert.ok(!await t.api.serves(path));
}

/** Uses each dependency that only some runs load: for `.kappconfig`, ejson, CEL, diffs, wide characters and completion. */
export async function assertLoadsLazyParts(t: TestContext, kapp: Installed): Promise<void> {
  const cwd = join(t.dir, "lazy");
  const annotations = { "kapp-deno/ready-when": "self.data.word == '日本語'" };
  const metadata = { name: "words", annotations };
  t.write("lazy/app.yml", { apiVersion: "v1", kind: "ConfigMap", metadata, data: { word: "日本語" } });
  t.write("lazy/.kappconfig", "app: lazy\n");
  const options = { cwd, env: { EJSON_KEYDIR: fixturePath("input", "ejson-keys") } };
  const files = ["-f", "app.yml", "-f", fixturePath("input", "secrets.ejson")];
  assert.match(await outputOf(kapp(["deploy", ...files, "-yc"], options)), /word: 日本語/);
  assert.match(await outputOf(kapp(["config", "show", "-a", "日本語"], options)), /^app +\t日本語 +\t/m);
  assert.match(await outputOf(kapp(["__complete", "inspect", "-a", ""], options)), /^lazy\b/m);
  await outputOf(kapp(["delete", "--yes"], options));
}

/** Serves the page and the cluster's data, and ends as a signal tells it to. */
export async function assertServesUi(kapp: Installed): Promise<void> {
  const ui = kapp(["ui"]);
  const [url] = (await ui.waitFor(/http:\S+\n/)).match(/http:\S+/)!;
  assert.match(await (await fetch(url)).text(), /<!doctype html>/i);
  const script = await (await fetch(`${url}main.js`)).text();
  assert.equal(script, Deno.readTextFileSync(join(ROOT, "lib", "web", "page", "main.js")));
  const apps = await fetch(`${url}api/apps`);
  assert.equal(apps.status, 200, await apps.text());
  // After `ui.kill`, the result would name the signal whatever the exit code was.
  Deno.kill(ui.pid, "SIGTERM");
  assert.equal((await ui.result).code, 143);
}

/** A kubeconfig whose credential plugin records its environment, and a way to read that. */
export function recordingPlugin(t: TestContext): { kubeconfig: string; recorded(): string[] } {
  const apiVersion = "client.authentication.k8s.io/v1";
  const credential = JSON.stringify({ apiVersion, kind: "ExecCredential", status: { token: t.sandbox.token } });
  const record = join(t.dir, "plugin-environment");
  const script = '/usr/bin/env > "$1"; echo "$2"';
  const exec = {
    apiVersion,
    command: "/bin/sh",
    args: ["-c", script, "sh", record, credential],
    interactiveMode: "Never",
  };
  const kubeconfig = t.write("plugin-kubeconfig", {
    "current-context": "x",
    contexts: [{ name: "x", context: { cluster: "x", user: "x" } }],
    clusters: [{ name: "x", cluster: { server: t.sandbox.server, "certificate-authority-data": btoa(t.sandbox.ca) } }],
    users: [{ name: "x", user: { exec } }],
  });
  return { kubeconfig, recorded: () => Deno.readTextFileSync(record).split("\n") };
}

/** What a launcher sets for Deno reaches no plugin, and what the user set does. */
export async function assertEnvironmentKept(t: TestContext, kapp: Installed): Promise<void> {
  const { kubeconfig, recorded } = recordingPlugin(t);
  const home = join(t.dir, "my home");
  const own = { DENO_DIR: join(t.dir, "a =b"), DENO_NO_UPDATE_CHECK: "", HOME: home, NODE_OPTIONS: "--no-warnings" };
  for (const env of [{ HOME: home }, own]) {
    await outputOf(kapp(["list"], { env: { KUBECONFIG: kubeconfig, ...env } }));
    const lines = recorded().filter((line) => /^(DENO_|HOME=|NODE_|_KAPP|PATH=.*node_compat)/i.test(line));
    assert.deepEqual(lines.sort(), Object.entries(env).map((pair) => pair.join("=")));
  }
}

/** Makes a directory of files that would break any Deno program that read them. */
export function foreignProject(t: TestContext): string {
  for (const name of ["deno.json", "deno.lock", "package.json", "tsconfig.json"]) t.write(`project/${name}`, "{ not");
  Deno.mkdirSync(join(t.dir, "project", ".npmrc"));
  t.write("project/.env", "KAPP_JSON=true\n");
  return join(t.dir, "project");
}
