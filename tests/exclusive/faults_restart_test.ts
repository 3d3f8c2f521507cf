import assert from "node:assert/strict";
import { configMap, first, job, later } from "../support/manifests.ts";
import { until } from "../support/until.ts";
import { appTest } from "../support/workflow.ts";

const maps = ["a", "b", "c", "d"].map((name) => configMap(name));
const manifests = [first(job("migrate")), ...maps, later(configMap("last"))];

appTest("a deploy and a delete ride out a crash of the API server between their writes", async (app, api, t) => {
  t.write("app.yml", manifests);
  t.defer(() => t.sandbox.startApiServer());

  /** Runs kapp straight against the server, which is killed once kapp has said those words. */
  async function crashed(args, words) {
    const running = t.spawnKapp([...args, "-a", "shop", "--yes", "--apply-concurrency=1", "--kube-api-qps=10"]);
    await running.waitFor(words);
    await t.sandbox.stopApiServer();
    assert.doesNotMatch(running.output.stdout, /Succeeded/);
    await t.sandbox.startApiServer();
    const { code, stdout, stderr } = await running.result;
    assert.equal(code, 0, stdout + stderr);
  }

  await crashed(["deploy", "-f", "app.yml"], "applying");
  assert.deepEqual(await app.diff(manifests), []);
  const { lastChange, lock } = await api.record();
  assert.deepEqual([lastChange.successful, lock], [true, undefined]);

  await crashed(["delete"], "applying");
  await until("nothing is left", async () => (await api.list("v1 ConfigMap")).length === 1);
  assert.deepEqual([await api.get(manifests[0]), await api.record()], [undefined, undefined]);
}, { exclusive: true });
