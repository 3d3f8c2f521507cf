import assert from "node:assert/strict";
import { apiOf } from "../support/api.ts";
import { clusterTest } from "../support/cluster.ts";
import { appOf, kapp } from "../support/command.ts";
import { deployment, job } from "../support/manifests.ts";
import { changesOf, colourOf, doomed, revisionSecrets, settings } from "./revision_helpers.ts";

clusterTest("--rollback-on-failure leaves the previous version running, and still fails", async (t) => {
  const [app, api] = [appOf(t), apiOf(t)];
  const web = (image) => deployment("web", { pod: { container: { image } } });
  const good = [web("shop:1"), settings("blue")];
  await app.once(good);

  const bad = [web("missing:2"), job("migrate", { pod: { run: "exit 3" } })];
  const { text } = await app.fails(bad, "--rollback-on-failure");
  assert.match(text, /job\/migrate[^]*rolled back to its last good revision/);
  assert.equal(await api.get(job("migrate")), undefined);
  assert.equal((await api.get(web())).status.availableReplicas, 1);
  await app.unchanged(good);
  assert.deepEqual((await changesOf(app)).map(({ successful }) => successful), [true, false, true]);
});

clusterTest("--rollback-on-failure undoes a failed first deploy after a takeover", async (t) => {
  const app = appOf(t);
  await app.once([settings("blue")], "--compat");
  await app.fails([settings("green"), doomed()], "--rollback-on-failure");
  await app.unchanged([settings("blue")]);
});

clusterTest("--rollback-on-failure says so when there is nothing to return to, and deletes nothing", async (t) => {
  const { text } = await appOf(t).fails([settings("blue"), doomed()], "--rollback-on-failure");
  assert.match(text, /has no earlier revision/);
  assert.ok(await apiOf(t).get(doomed()));
});

clusterTest(
  "--rollback-on-failure without the lock leaves alone a deploy that succeeded after the failure",
  async (t) => {
    const app = appOf(t);
    await app.once([settings("blue")]);
    const proxy = await t.proxy();
    const recordWrites = () => proxy.requests.filter(({ method, path }) => method !== "GET" && path.endsWith("/shop"));
    let rival;
    proxy.inject({
      method: "GET",
      path: /\/configmaps\/shop$/,
      match: () => recordWrites().length >= 2,
      fault: { type: "hook", run: () => rival ??= app.once([settings("red")]) },
    });

    const impatient = appOf(t, { env: { KUBECONFIG: proxy.kubeconfig } });
    const { text } = await impatient.fails([settings("green"), doomed()], "--rollback-on-failure", "--lock=false");
    assert.ok(await rival);
    assert.equal(await colourOf(t), "red");
    assert.match(text, /Another run has changed app 'shop'/);
  },
);

clusterTest("failed deploys never push out a good revision, and successful ones do", async (t) => {
  const app = appOf(t, { flags: ["--app-changes-max-to-keep=2", "--rollback-revisions=1"] });
  await app.once([settings("blue")]);
  for (const colour of ["green", "red", "grey"]) await app.fails([settings(colour), doomed()]);
  const changes = await changesOf(app);
  assert.deepEqual(changes.map(({ restorable }) => restorable), [true, false, false]);
  assert.match((await kapp(t, ["rollback", "-a", "shop", "-y", "--to", changes[2].name])).text, /did not succeed/);

  await app.run("rollback", "-y");
  await app.unchanged([settings("blue")]);
  await app.once([settings("white")]);
  assert.deepEqual((await changesOf(app)).map(({ restorable }) => restorable), [false, true]);
  assert.equal((await revisionSecrets(t)).length, 1);
});
