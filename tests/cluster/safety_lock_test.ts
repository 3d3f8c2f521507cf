// One run of an app at a time, and what an interrupt leaves behind.
import assert from "node:assert/strict";
import type { Api } from "../support/api.ts";
import { annotated, configMap, GATE, later, manifest, REPLACEABLE } from "../support/manifests.ts";
import { until } from "../support/until.ts";
import { type App, appTest, fails, newApp, type Options } from "../support/workflow.ts";

const [MINE, YOURS] = [later(configMap("mine")), configMap("yours")];

/** Starts a deploy of `mine`, and returns once it holds the lock and stands at the gate. */
async function standing(app: App, options: Options = {}): Promise<{ run: Promise<unknown> }> {
  const run = app.deploy([GATE, MINE], { holder: "first pipeline", ...options });
  run.catch(() => {});
  await until("it stands at the gate", () => app.emitted("applied").length > 0);
  return { run };
}

const openGate = (api: Api) => api.create(configMap("gate"));
const queued = (app: App) => until("it waits for the lock", () => app.emitted("locked")[0]);

appTest("a second deploy waits its turn, names the holder, and plans afresh", async (app, api, t) => {
  const { run } = await standing(app);
  const second = await newApp(t);
  const waiting = second.deploy([YOURS]);
  assert.equal((await queued(second)).holder, "first pipeline");
  assert.deepEqual(second.writes, []);

  await openGate(api);
  await Promise.all([run, waiting]);
  assert.deepEqual([await api.has(MINE), await api.has(YOURS)], [false, true]);
  assert.equal((await api.record())!.lock, undefined);
});

appTest("a delete waits for a deploy, and then takes what that deploy made", async (app, api, t) => {
  const { run } = await standing(app);
  const second = await newApp(t);
  const waiting = second.delete();
  await queued(second);
  await openGate(api);
  await Promise.all([run, waiting]);
  assert.deepEqual([await api.has(MINE), await api.record()], [false, undefined]);
});

appTest(
  "--lock-timeout gives up without a write, while a preview and --lock=false do not wait",
  async (app, api, t) => {
    const second = await newApp(t);
    await app.deploy([configMap("base")]);
    const plan = await second.save([YOURS]);
    const { run } = await standing(app);

    const words = /locked by first pipeline since [^]*--dangerous-take-lock/;
    await second.refuses(second.deploy([YOURS], { lockTimeout: 1 }), words);
    await second.refuses(second.delete({ lockTimeout: 0 }), words);
    await second.refuses(second.apply(plan, { lockTimeout: 0 }), words);
    assert.ok((await second.diff([YOURS])).includes("create ConfigMap/yours"));
    await second.deploy([YOURS], { lock: false });
    assert.ok(await api.has(YOURS));

    await openGate(api);
    await run;
  },
);

appTest("--dangerous-take-lock takes it, and the former holder stops writing", async (app, api, t) => {
  const { run } = await standing(app);
  await (await newApp(t)).deploy([YOURS], { takeLock: true });
  const record = await api.record();

  await fails(run, /Stopped writing, having lost the lock/);
  assert.deepEqual([await api.has(MINE), await api.record()], [false, record]);
});

appTest("a holder that cannot renew its lock does not write", async (app, api, t) => {
  const { run } = await standing(app);
  const resume = Promise.withResolvers<void>();
  const renewal = app.before("PUT", "/configmaps/shop", () => resume.promise);
  await until("a renewal hangs", () => renewal.hits > 0);
  await (await newApp(t)).deploy([YOURS], { takeLock: true });

  await openGate(api);
  await until("it has passed the gate", () => app.emitted("started").length > 1);
  resume.resolve();
  await fails(run, /lost the lock/);
  assert.equal(await api.has(MINE), false);
});

appTest("a killed holder's lock expires within a minute", async (app, api, t) => {
  const killed = t.spawnKapp(["deploy", "-a", "shop", "-f", t.write("app.yml", [GATE, MINE]), "--yes"]);
  await killed.waitFor("configmap/gate");
  killed.kill("SIGKILL");
  await killed.result;
  const { lock } = (await api.record())!;
  assert.ok(Date.parse(lock.expires) - Date.now() <= 60_000);

  const next = app.deploy([YOURS]);
  assert.equal((await queued(app)).holder, lock.holder);
  // Stands for the wait.
  const expired = JSON.stringify({ ...lock, expires: lock.since });
  await api.edit(configMap("shop"), { metadata: { annotations: { "kapp-deno/lock": expired } } });
  await next;
  assert.ok(await api.has(YOURS));
});

for (const existing of [false, true]) {
  const subject = existing ? "an app" : "a new app";
  appTest(
    `${subject} that another run deploys first is planned again, or refused once approved`,
    async (app, api, t) => {
      const rival = await newApp(t);
      if (existing) await app.deploy([configMap("base")]);
      const confirm = async () => void await rival.deploy([YOURS]);
      await fails(app.deploy([MINE], { confirm }), /changed by another run/);
      assert.deepEqual([await api.has(MINE), await api.has(YOURS)], [false, true]);

      await (existing ? app.deploy([configMap("base")]) : app.delete());
      app.before(existing ? "PUT" : "POST", "/configmaps", confirm);
      await app.converge([MINE]);
      assert.equal(app.emitted("planned").length, 2);
      assert.deepEqual([await api.has(MINE), await api.has(YOURS)], [true, false]);
    },
  );
}

for (const [signal, exitCode] of [["SIGINT", 130], ["SIGTERM", 143]] as const) {
  appTest(`${signal} stops new writes, records the change as failed and frees the lock`, async (app, api, t) => {
    await app.deploy([YOURS]);
    const running = t.spawnKapp(["deploy", "-a", "shop", "-f", t.write("app.yml", [GATE, MINE]), "--yes"]);
    await running.waitFor("exists configmap/gate");
    running.kill(signal);
    const { code, stderr } = await running.result;

    assert.equal(code, exitCode);
    assert.doesNotMatch(stderr, /\bat .*\.ts/);
    const { lock, lastChange } = (await api.record())!;
    assert.deepEqual([lock, lastChange.successful], [undefined, false]);
    assert.deepEqual([await api.has(MINE), await api.has(YOURS)], [false, true]);
    assert.deepEqual((await app.history()).map(({ successful }) => successful), [false, true]);
  });
}

appTest("an interrupted delete keeps the record and frees the lock", async (app, api) => {
  const objects = ["a", "b", "c"].map((name) => configMap(name));
  await app.deploy(objects);
  const interrupt = new AbortController();
  app.before("DELETE", "/configmaps/", () => interrupt.abort(new Error("Interrupted")));

  await fails(app.delete({ signal: interrupt.signal, applyConcurrency: 1 }), /Interrupted/);
  assert.equal(app.writes.filter((write) => /^DELETE configmaps\/\w$/.test(write)).length, 1);
  const { lock, lastChange } = (await api.record())!;
  assert.deepEqual([lock, lastChange.successful], [undefined, false]);
});

appTest("an interrupt between the halves of a replace lets it finish", async (app, api) => {
  const frozen = (key: string) =>
    annotated(manifest("v1 ConfigMap", "frozen", { immutable: true, data: { key } }), REPLACEABLE);
  await app.deploy([frozen("old")]);
  const interrupt = new AbortController();
  app.before("DELETE", "/configmaps/frozen", () => interrupt.abort(new Error("Interrupted")));

  await fails(app.deploy([frozen("new")], { signal: interrupt.signal }), /Interrupted/);
  assert.deepEqual((await api.get(frozen(""))).data, { key: "new" });
});
