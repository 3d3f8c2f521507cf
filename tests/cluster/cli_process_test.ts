import assert from "node:assert/strict";
import { clusterTest } from "../support/cluster.ts";
import { kappCommand, runProcess, startProcess } from "../support/process.ts";
import { until } from "../support/until.ts";
import { RUNNER_CHECKS } from "./package_signals.ts";

const DEPLOY = ["deploy", "-a", "shop", "-f", "app.yml"];
const configMap = (name) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name } });
const NEVER_READY = {
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "stuck" },
  spec: { nodeSelector: { pool: "none" }, containers: [{ name: "main", image: "app" }] },
};

for (const [signal, code] of [["SIGINT", 130], ["SIGTERM", 143], ["SIGHUP", 129]]) {
  clusterTest(`${signal} records the change as failed, frees the lock and exits ${code}`, async (t) => {
    t.write("app.yml", NEVER_READY);
    const running = t.spawnKapp([...DEPLOY, "--yes"]);
    await running.waitFor("ongoing: reconcile pod/stuck");
    Deno.kill(running.pid, signal);
    const result = await running.result;
    assert.equal(result.code, code, result.stderr);
    assert.match(result.stderr, new RegExp(`Interrupted by ${signal}`));
    const record = await t.get("configmap", "shop");
    assert.equal(JSON.parse(record.data.spec).lastChange.successful, false);
    assert.equal(record.metadata.annotations?.["kapp-deno/lock"], undefined);
  });
}

clusterTest("a further signal exits although the clean-up hangs", async (t) => {
  t.write("app.yml", NEVER_READY);
  const proxy = await t.proxy();
  const running = t.spawnKapp([...DEPLOY, "--yes", "--kubeconfig", proxy.kubeconfig]);
  await running.waitFor("ongoing: reconcile pod/stuck");
  proxy.inject({ fault: { type: "stall", when: "before" } });
  Deno.kill(running.pid, "SIGTERM");
  await running.waitFor("Interrupt again");
  let result;
  running.result.then((ended) => result = ended);
  // A signal that follows the first at once is taken for its echo, so this one is repeated.
  await until("a signal ends it", () => result ?? Deno.kill(running.pid, "SIGTERM"));
  assert.equal(result.code, 143);
  assert.doesNotMatch(result.stderr, /kapp: Error/);
});

clusterTest("Ctrl-C at the prompt declines, and while reading input interrupts", async (t) => {
  t.write("app.yml", configMap("a"));
  const asking = t.spawnKapp(DEPLOY);
  await asking.waitFor("Continue? [yN]: ");
  Deno.kill(asking.pid, "SIGINT");
  assert.equal((await asking.result).code, 1);

  const reading = t.spawnKapp(["deploy", "-a", "shop", "-f", "-", "--yes"]);
  await reading.waitFor("Target cluster");
  Deno.kill(reading.pid, "SIGINT");
  assert.equal((await reading.result).code, 130);
  assert.equal(await t.get("configmap", "shop"), undefined);
});

clusterTest("a deploy finishes although nobody reads its output", async (t) => {
  t.write("app.yml", [configMap("a"), configMap("b")]);
  const shell = ["bash", "-o", "pipefail", "-c", '"$@" | true', "bash"];
  const result = await runProcess([...shell, ...kappCommand(), ...DEPLOY, "-yc"], { env: t.env, cwd: t.dir });
  assert.deepEqual([result.code, result.stderr], [0, ""]);
  assert.equal(JSON.parse((await t.get("configmap", "shop")).data.spec).lastChange.successful, true);
});

for (const [name, check] of RUNNER_CHECKS) clusterTest(`a deploy ${name}`, (t) => check(t, { command: kappCommand() }));

clusterTest("a reader that comes after the work is done gets all output, with the error last", async (t) => {
  t.write("app.yml", { ...configMap("a"), data: { text: "a line\n".repeat(20_000) } });
  const shell = ["bash", "-o", "pipefail", "-c", 'exec 3<&0; "$@" 2>&1 </dev/null | { read -r <&3; cat; }', "bash"];
  const args = [...kappCommand(), ...DEPLOY, "-yc", "--apply-exit-status"];
  const running = startProcess([...shell, ...args], { env: t.env, cwd: t.dir });
  t.defer(() => running.closeStdin());
  const finished = async () => JSON.parse((await t.get("configmap", "shop"))?.data.spec ?? "{}").lastChange?.successful;
  await until("the change is recorded", finished);
  running.write("go\n");
  const { code, stdout } = await running.result;
  assert.deepEqual([code, stdout.match(/a line$/gm).length], [3, 20_000]);
  assert.match(stdout, /applying complete[^]*\nkapp: Error: Exiting after applying with changes.*\n$/);
});

clusterTest("ui serves at the URL that it prints until it is interrupted", async (t) => {
  t.write("app.yml", configMap("a"));
  for (const args of [["ui"], [...DEPLOY, "--diff-ui-alpha", "--yes"]]) {
    const running = t.spawnKapp(args);
    const [, url] = /UI server: (\S+)\n/.exec(await running.waitFor(/UI server: \S+\n/));
    assert.match(await (await fetch(url)).text(), /<html/i);
    Deno.kill(running.pid, "SIGINT");
    assert.equal((await running.result).code, 130);
  }
  assert.equal(await t.get("configmap", "a"), undefined);
});
