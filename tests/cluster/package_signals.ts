/** What a runner may do to a deploy, for every way of starting kapp. `command` is the program and its first arguments. */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { TestContext } from "../support/cluster.ts";
import type { RunOptions } from "../support/process.ts";
import { until } from "../support/until.ts";
import { installed } from "./package_helpers.ts";

type Kapp = { command: string[]; env?: RunOptions["env"] };

const neverReady = (name: string) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name },
  spec: { nodeSelector: { pool: "none" }, containers: [{ name: "main", image: "app" }] },
});

/** Runs a bash script, in which `"$@"` is a deploy of `objects` and of a pod that never gets ready. */
function deployIn(t: TestContext, kapp: Kapp, { script, objects = [] }: { script: string; objects?: object[] }) {
  const app = `app-${crypto.randomUUID().slice(0, 8)}`;
  const file = t.write(`${app}/app.yml`, [neverReady(app), ...objects]);
  const cwd = join(t.dir, app);
  const shell = installed(t, ["/bin/bash", "-c", script, "bash"], { ...t.env, ...kapp.env });
  const running = shell([...kapp.command, "deploy", "-a", app, "-f", file, "-yc"], { cwd, stdin: undefined });
  const path = (name: string) => join(cwd, name);
  const number = async (name: string) =>
    Number(await until(`${name} is written`, () => existsSync(path(name)) && Deno.readTextFileSync(path(name))));
  return {
    running,
    number,
    waiting: () => until("the pod is there", () => t.api.serves(`/api/v1/namespaces/${t.namespace}/pods/${app}`)),
    async assertClosed() {
      const record = await t.get("configmap", app);
      assert.equal(JSON.parse(record.data.spec).lastChange.successful, false);
      assert.equal(record.metadata.annotations?.["kapp-deno/lock"], undefined);
    },
  };
}

/** Killing `script` closes the terminal that it made, as a dropped ssh session does. */
async function assertSurvivesLostTerminal(t: TestContext, kapp: Kapp): Promise<void> {
  const session = `trap 'kill -HUP $run' HUP; bash deploy </dev/tty & run=$!; wait $run; wait $run; echo $? >code`;
  const script = `printf '%q ' exec "$@" >deploy
    SHELL=/bin/bash exec env --default-signal=HUP script -qc '. ${t.write("session", session)}' /dev/null`;
  const deploy = deployIn(t, kapp, { script });
  await deploy.waiting();
  deploy.running.kill("SIGKILL");
  assert.equal(await deploy.number("code"), 129);
  await deploy.assertClosed();
}

/** Had the hang-up counted, the exit code would be its own. */
async function assertKeepsNohup(t: TestContext, kapp: Kapp): Promise<void> {
  const deploy = deployIn(t, kapp, { script: 'set -m; nohup "$@" & echo $! >pid; wait $!' });
  await deploy.waiting();
  const pid = await deploy.number("pid");
  Deno.kill(-pid, "SIGHUP");
  await deploy.running.waitFor("ongoing: reconcile pod/");
  Deno.kill(pid, "SIGTERM");
  const { code, stderr } = await deploy.running.result;
  assert.equal(code, 143, stderr);
  assert.match(stderr, /Interrupted by SIGTERM/);
}

/** The diff is more than a pipe holds, so the pod is created only if the run goes on while its output waits. */
async function assertOutlastsStalledReader(t: TestContext, kapp: Kapp): Promise<void> {
  const data = { text: "a line\n".repeat(20_000) };
  const objects = [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: crypto.randomUUID() }, data }];
  const deploy = deployIn(t, kapp, { script: 'mkfifo pipe; exec "$@" 1<>pipe 2>&1', objects });
  await deploy.waiting();
  Deno.kill(deploy.running.pid, "SIGTERM");
  assert.equal((await deploy.running.result).code, 143);
  await deploy.assertClosed();
}

export const RUNNER_CHECKS = new Map([
  ["cleans up after its terminal has gone", assertSurvivesLostTerminal],
  ["ignores a hang-up under nohup", assertKeepsNohup],
  ["goes on, and takes a signal, while nobody reads", assertOutlastsStalledReader],
]);
