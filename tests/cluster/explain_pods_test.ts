import assert from "node:assert/strict";
import { deploy, status, WaitError } from "../../lib/mod.ts";
import { clusterTest } from "../support/cluster.ts";
import { appOf, kapp } from "../support/command.ts";
import { deployment, manifest, secret } from "../support/manifests.ts";
import { until } from "../support/until.ts";
import { libraryFor } from "./revision_helpers.ts";

const PASSWORD = "correct-horse-battery";

const stuck = [
  ["mount", { volumes: [{ name: "keys", secret: { secretName: "keys" } }] }, /FailedMount.*"keys" not found/],
  ["crash", { run: `echo cannot log in with ${PASSWORD}; exit 7` }, /CrashLoopBackOff.*code 7/],
  ["pull", { container: { image: "missing:1" } }, /ImagePullBackOff.*missing:1/],
  ["place", { nodeSelector: { disk: "none" } }, /(FailedScheduling|Unschedulable).*nodes are available/],
];

clusterTest("stuck pods show their cause while kapp waits, in kapp status and in the final error", async (t) => {
  const { cluster, shop } = await libraryFor(t);
  const objects = [
    secret("login", { stringData: { password: PASSWORD } }),
    ...stuck.map(([name, pod]) => deployment(name, { pod, spec: { replicas: name === "mount" ? 5 : 1 } })),
  ];
  const latest = new Map();
  const stop = new AbortController();
  const onEvent = (event) => event.type === "observed" && latest.set(event.ref.name, event.causes);
  const running = assert.rejects(deploy(cluster, { ...shop, objects, onEvent, signal: stop.signal }), {
    name: "AbortError",
  });
  for (const [name, , expected] of stuck) {
    await until(`${name} is explained`, () => latest.get(name).some((c) => expected.test(`${c.reason} ${c.message}`)));
  }
  await until("five pods make one entry", () => latest.get("mount").map(({ count }) => count).join() === "5");
  const [crash] = latest.get("crash");
  assert.equal(crash.exitCode, 7);
  assert.match(crash.logs.join(), /cannot log in with/);
  assert.ok(!JSON.stringify([...latest]).includes(PASSWORD));
  stop.abort();
  await running;

  const report = await kapp(t, ["status", "-a", "shop"]);
  assert.deepEqual([report.code, (await status(cluster, shop)).health], [1, "failed"]);
  const timedOut = await deploy(cluster, { ...shop, objects, waitTimeout: 500 }).catch((error) => error);
  assert.ok(timedOut instanceof WaitError);
  for (const account of [report.rows.map(({ reason }) => reason).join("\n"), timedOut.hint]) {
    for (const [, , expected] of stuck) assert.match(account, expected);
    assert.match(account, /5 pods, such as pod\/mount-/);
    assert.match(account, /cannot log in with/);
    assert.ok(!account.includes(PASSWORD));
  }

  const app = appOf(t, { flags: ["--wait-timeout=500ms"] });
  assert.match((await app.fails(objects)).text, /FailedMount/);
  assert.doesNotMatch((await app.fails(objects, "--wait-explain=false")).text, /FailedMount/);
});

clusterTest("a quota that refuses pods is given as the cause", async (t) => {
  const { cluster, shop } = await libraryFor(t);
  const quota = manifest("v1 ResourceQuota", "small", { spec: { hard: { pods: "0" } } });
  const path = `/api/v1/namespaces/${t.namespace}/resourcequotas`;
  await t.api.create(path, quota);
  await until("the quota counts", async () => (await t.api.request("GET", `${path}/small`)).body.status.used);

  const objects = [deployment("web")];
  await deploy(cluster, { ...shop, objects, wait: false });
  await until("status names the quota", async () => {
    const { problems: [{ causes }] } = await status(cluster, shop);
    return causes.some(({ message }) => message.includes("exceeded quota: small"));
  });
  const error = await deploy(cluster, { ...shop, objects, waitTimeout: 500 }).catch((error) => error);
  assert.match(`${error.message} ${error.hint}`, /exceeded quota: small/);
});
