import assert from "node:assert/strict";
import { apiOf, widgets } from "../support/api.ts";
import { clusterTest } from "../support/cluster.ts";
import { appOf, MODES } from "../support/command.ts";
import {
  APP_LABEL,
  configMap,
  deployment,
  job,
  K,
  manifest,
  podSpec,
  secret,
  service,
  statefulSet,
} from "../support/manifests.ts";
import { until } from "../support/until.ts";

const NEVER_READY = { container: { readinessProbe: { httpGet: { path: "/fail", port: 80 } } } };

/**
 * The options of an app whose requests pass a proxy, which runs `hook` just before the first matching real request.
 * `answer` gives the status that this request got.
 */
async function interrupted(t, rule, hook) {
  const proxy = await t.proxy();
  proxy.inject({ ...rule, query: { dryRun: false }, times: 1, fault: { type: "hook", run: hook } });
  const answer = () => proxy.requests.find(({ faults }) => faults.includes("hook"))?.status;
  return { env: { KUBECONFIG: proxy.kubeconfig }, answer };
}

for (const [mode, flags] of MODES) {
  clusterTest(`update strategies skip, replace, or replace only when they must, ${mode}`, async (t) => {
    const [app, api] = [appOf(t, { flags }), apiOf(t)];
    const objects = (n) =>
      [["skip", "skip"], ["always", "always-replace"], ["mutable", "fallback-on-replace"], [
        "frozen",
        "fallback-on-replace",
      ]]
        .map(([name, strategy]) =>
          configMap(name, { marks: { "update-strategy": strategy }, immutable: name === "frozen", data: { n } })
        );
    await app.deploy(objects("1"));
    const before = await Promise.all(objects().map(api.get));
    await app.once(objects("2"));
    const after = await Promise.all(objects().map(api.get));

    assert.deepEqual(
      after.map(({ data, metadata }, index) => [data.n, metadata.uid === before[index].metadata.uid]),
      [["1", true], ["2", false], ["2", true], ["2", false]],
    );
    assert.equal(after[0].metadata.resourceVersion, before[0].metadata.resourceVersion);
    assert.deepEqual((await app.plan(objects("2"))).changes, ["update ConfigMap/skip"]);
  });

  clusterTest(`an empty update strategy overrides the default one ${mode}`, async (t) => {
    const app = appOf(t, { flags: [...flags, "--apply-default-update-strategy=fallback-on-replace"] });
    const frozen = (n, marks) => [configMap("a", { marks, immutable: true, data: { n } })];
    await app.once(frozen("1"));
    await app.deploy(frozen("2"));
    assert.match((await app.fails(frozen("3", { "update-strategy": "" }))).text, /immutable/);
    assert.equal((await apiOf(t).get(configMap("a"))).data.n, "2");
  });

  clusterTest(`fallback-on-update takes an object that appears during the deploy ${mode}`, async (t) => {
    for (const name of ["fallback-on-update", "fallback-on-update-or-noop"]) {
      const wanted = secret(name, { marks: { "create-strategy": name }, stringData: { by: "kapp" } });
      const options = await interrupted(t, { method: "POST", path: "/secrets" }, () => apiOf(t).create(secret(name)));
      await appOf(t, { ...options, name, flags }).deploy([wanted]);
      assert.equal(options.answer(), 409);
      assert.deepEqual((await apiOf(t).get(wanted)).data, { by: btoa("kapp") });
    }
  });

  clusterTest(`an orphaned object loses the app's label and stays ${mode}`, async (t) => {
    const marks = { "delete-strategy": "orphan" };
    for (const [name, key] of [["shop", APP_LABEL], [`label:team=${t.namespace}`, "team"]]) {
      const app = appOf(t, { name, flags });
      const [pruned, deleted] = ["pruned", "deleted"].map((word) => configMap(`${word}-${key.length}`, { marks }));
      await app.deploy([pruned, deleted]);
      await app.deploy([deleted]);
      await app.delete();
      for (const { metadata } of await Promise.all([pruned, deleted].map(apiOf(t).get))) {
        assert.deepEqual([metadata.labels[key], metadata.labels[`${K}orphaned`]], [undefined, ""]);
      }
    }
  });

  clusterTest(`a nonce forces an update, and disable-original records nothing, ${mode}`, async (t) => {
    const [app, api] = [appOf(t, { flags }), apiOf(t)];
    const objects = [
      ...["a", "b"].map((name) => configMap(name, { marks: { nonce: "" } })),
      configMap("plain", { marks: { "disable-original": "" }, data: { n: "1" } }),
    ];
    await app.once(objects);
    assert.deepEqual((await app.once(objects)).changes, ["update ConfigMap/a", "update ConfigMap/b"]);
    const [a, b, plain] = (await Promise.all(objects.map(api.get))).map(({ metadata }) => metadata.annotations);
    assert.match(a[`${K}nonce`], /^\d{19}$/);
    assert.equal(a[`${K}nonce`], b[`${K}nonce`]);
    assert.deepEqual(Object.keys(plain), [`${K}disable-original`, `${K}identity`]);
  });

  clusterTest(`a status change between plan and write is no conflict ${mode}`, async (t) => {
    const budget = (minAvailable) =>
      manifest("policy/v1 PodDisruptionBudget", "web", {
        spec: { minAvailable, selector: { matchLabels: { a: "b" } } },
      });
    await appOf(t, { name: "first", flags }).deploy([budget(1)]);
    const path = `/apis/policy/v1/namespaces/${t.namespace}/poddisruptionbudgets/web`;
    let answer;
    const options = await interrupted(t, { method: "PUT", path }, async () => {
      answer = await t.api.request("PATCH", `${path}/status`, { body: { status: { expectedPods: 7 } } });
    });
    await appOf(t, { ...options, flags }).deploy([budget(2)], "--dangerous-ownership-override-allowed-apps=first");
    assert.deepEqual([answer.status, options.answer()], [200, 409]);
    assert.equal((await apiOf(t).get(budget())).spec.minAvailable, 2);
  });

  clusterTest(`a conflict with someone who made the same change is success ${mode}`, async (t) => {
    const settings = (n) => configMap("settings", { data: { n } });
    await appOf(t, { flags }).once([settings("1")]);
    const same = () => apiOf(t).edit(settings(), { data: { n: "2" } });
    const options = await interrupted(t, { method: "PUT", path: "/settings" }, same);
    await appOf(t, { ...options, flags }).deploy([settings("2")]);
    assert.equal(options.answer(), 409);
  });

  clusterTest(`a Job that its TTL removes has succeeded ${mode}`, async (t) => {
    await appOf(t, { flags }).once([job("brief", { spec: { ttlSecondsAfterFinished: 0 } })]);
    await apiOf(t).gone(job("brief"));
  });
}

clusterTest("a replace that a finalizer holds up ends at the timeout, and names the finalizer", async (t) => {
  const meta = { finalizers: ["shop.example/hold"] };
  const held = (n) => configMap("held", { marks: { "update-strategy": "always-replace" }, meta, data: { n } });
  await appOf(t).once([held("1")]);
  t.defer(() => apiOf(t).edit(held(), { metadata: { finalizers: null } }));
  assert.match((await appOf(t).fails([held("2")], "--apply-timeout=300ms")).text, /Timed out.*shop.example\/hold/s);
});

clusterTest("a bad annotation value is refused before any write", async (t) => {
  const cases = [
    [{ "create-strategy": "upsert" }, /Unknown create strategy: upsert/],
    [{ "nonce": "1" }, /nonce' on resource 'configmap\/bad .* to have value ''/],
    [{ "renew-duration": "1d" }, /renew-duration' on resource 'configmap\/bad .*unknown unit/s],
    [{ "versioned": "", "num-versions": "0" }, /num-versions' on resource 'configmap\/bad .* at least 1/],
    [{ "change-group": "no spaces" }, /change group name 'no spaces'/],
    [{ "change-rule": "upsert after db" }, /to have format/],
  ];
  for (const [marks, expected] of cases) {
    assert.match((await appOf(t).fails([configMap("good"), configMap("bad", { marks })])).text, expected);
  }
  assert.deepEqual(await apiOf(t).names("v1 ConfigMap", ""), ["kube-root-ca.crt"]);
});

clusterTest("a misspelt delete strategy deletes nothing", async (t) => {
  const app = appOf(t);
  await app.once([configMap("a"), configMap("b")]);
  await apiOf(t).edit(configMap("a"), { metadata: { annotations: { [`${K}delete-strategy`]: "Orphan" } } });
  assert.match((await app.fails([configMap("b")])).text, /Unknown delete strategy: Orphan/);
  await assert.rejects(app.delete(), /Unknown delete strategy: Orphan/);
  assert.deepEqual(await apiOf(t).names("v1 ConfigMap"), ["a", "b"]);
});

clusterTest("renew-duration updates an object only once it is that old", async (t) => {
  const [app, api] = [appOf(t), apiOf(t)];
  const renewed = (duration) => [configMap("a", { marks: { "renew-duration": duration } })];
  const time = async () => (await api.get(configMap("a"))).metadata.annotations[`${K}last-renewed-time`];
  await app.deploy(renewed("1h"));
  assert.equal(await time(), undefined);
  await until("the object is renewed", () => app.once(renewed("1ms")).then(time));
  const first = await time();
  assert.match(first, /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/);
  await app.deploy(renewed("1h"));
  assert.equal(await time(), first);
});

clusterTest("exists waits for someone else's object, and never writes or deletes it", async (t) => {
  const api = apiOf(t);
  const proxy = await t.proxy();
  const app = appOf(t, { env: { KUBECONFIG: proxy.kubeconfig } });
  const objects = [
    secret("theirs", { marks: { "exists": "", "change-group": "theirs" }, stringData: { a: "b" } }),
    configMap("after", { marks: { "change-rule": "upsert after upserting theirs" } }),
  ];
  const deploying = app.deploy(objects);
  await until("the Secret is polled", () => proxy.requests.filter(({ path }) => path.endsWith("/theirs")).length > 3);
  assert.equal(await api.get(objects[1]), undefined);
  const made = await api.create(secret("theirs", { meta: { labels: { [APP_LABEL]: "1" } } }));

  assert.deepEqual((await deploying).changes, ["create ConfigMap/after", "exists Secret/theirs"]);
  await app.delete();
  assert.deepEqual(await api.get(objects[0]), made);
});

clusterTest("noop leaves an object alone for as long as it is in the manifests", async (t) => {
  const [app, api] = [appOf(t), apiOf(t)];
  const marks = { noop: "" };
  await app.once([configMap("a", { data: { n: "1" } }), configMap("b")]);
  await app.unchanged([configMap("a", { marks, data: { n: "2" } }), configMap("b"), configMap("absent", { marks })]);
  await appOf(t, { name: "other" }).deploy([configMap("a", { marks }), configMap("c")]);
  assert.deepEqual((await api.get(configMap("a"))).data, { n: "1" });
  assert.deepEqual((await app.deploy([configMap("b")])).changes, ["delete ConfigMap/a"]);
});

clusterTest("disable-wait skips one wait, and an unchanged but unready object is awaited again", async (t) => {
  const app = appOf(t);
  const stuck = (marks) => [deployment("stuck", { marks, pod: NEVER_READY })];
  await app.deploy(stuck({ "disable-wait": "" }));
  await app.once(stuck(), "--wait=false");
  assert.deepEqual((await app.plan(stuck())).changes, ["wait Deployment/stuck"]);
});

clusterTest("disable-associated-resources-wait keeps an object's children out of the report", async (t) => {
  const app = appOf(t, { flags: ["--wait-timeout=1s", "--wait-check-interval=100ms"] });
  const stuck = (marks) => [deployment("stuck", { marks, pod: NEVER_READY })];
  await until("children are reported", async () => / L .*waiting on pod/.test((await app.fails(stuck())).text));
  assert.doesNotMatch((await app.fails(stuck({ "disable-associated-resources-wait": "" }))).text, / L /);
});

clusterTest("a Deployment is ready with its minimum of replicas, as a number or a percentage", async (t) => {
  // Only one pod at a time can have a host port.
  const base = 20_000 + Math.floor(Math.random() * 20_000);
  const partial = ([name, minimum], index) =>
    deployment(name, {
      marks: { "apps-v1-deployment-wait-minimum-replicas-available": minimum },
      pod: { container: { ports: [{ containerPort: 80, hostPort: base + index }] } },
      spec: { replicas: 2 },
    });
  await appOf(t).deploy([["number", "1"], ["percentage", "50%"]].map(partial));
  assert.deepEqual((await apiOf(t).list("apps/v1 Deployment")).map(({ status }) => status.readyReplicas), [1, 1]);
});

clusterTest("annotations turn off the labels of templates and of selectors", async (t) => {
  const unscoped = { "disable-default-label-scoping-rules": "" };
  const objects = [
    deployment("scoped"),
    deployment("unscoped", { marks: unscoped }),
    deployment("unlabelled", { marks: { ...unscoped, "disable-default-ownership-label-rules": "" } }),
    service("scoped", { marks: { "disable-label-scoping": "" } }),
  ];
  await appOf(t).deploy(objects);
  const live = await Promise.all(objects.map(apiOf(t).get));
  const places = ({ metadata, spec: { template, selector } }) =>
    [metadata.labels, template?.metadata.labels ?? {}, selector.matchLabels ?? selector].map((map) => APP_LABEL in map);
  assert.deepEqual(live.map(places), [[true, true, true], [true, true, false], [true, false, false], [
    true,
    false,
    false,
  ]]);
});

clusterTest("deploy-logs shows the named containers of new pods", async (t) => {
  const containers = ["shown", "hidden"].map((name) => ({
    ...podSpec({ run: `echo from-${name}` }).containers[0],
    name,
  }));
  const marks = { "deploy-logs": "", "deploy-logs-container-names": "shown" };
  const { text } = await appOf(t).once([
    manifest("v1 Pod", "loud", { marks, spec: podSpec({ containers, restartPolicy: "Never" }) }),
    manifest("v1 Pod", "quiet", { spec: podSpec({ run: "echo from-quiet" }) }),
  ]);
  assert.deepEqual(text.match(/from-\w+/g), ["from-shown"]);
});

clusterTest("deleting StatefulSets keeps their claims and says so, unless those are owned-for-deletion", async (t) => {
  const [app, api] = [appOf(t), apiOf(t)];
  const doomed = statefulSet("doomed", { claim: { marks: { "owned-for-deletion": "" } } });
  await app.deploy([statefulSet("kept"), doomed]);
  await app.deploy([statefulSet("kept")]);
  assert.deepEqual(await api.names("v1 PersistentVolumeClaim"), ["data-doomed-0", "data-kept-0"]);

  assert.match((await app.delete()).text, /claims are kept, with their data: persistentvolumeclaim\/data-kept-0 /);
  assert.deepEqual([await api.names("v1 PersistentVolumeClaim"), await app.record()], [["data-kept-0"], undefined]);
});

clusterTest("a failed Job that a CronJob left fails nothing", async (t) => {
  const [app, api] = [appOf(t), apiOf(t)];
  const jobTemplate = { spec: job("", { pod: { run: "exit 1" } }).spec };
  const cron = (schedule) =>
    manifest("batch/v1 CronJob", "nightly", { spec: { schedule, suspend: true, jobTemplate } });
  await app.once([cron("0 3 * * *"), job("migrate")]);
  const { apiVersion, kind, metadata: { name, uid }, spec } = await api.get(cron());
  const ownerReferences = [{ apiVersion, kind, name, uid, controller: true }];
  const left = manifest("batch/v1 Job", "nightly-1", { meta: { ownerReferences }, spec: spec.jobTemplate.spec });
  await api.create(left);
  await until(
    "the Job fails",
    async () => (await api.get(left)).status.conditions.some(({ type }) => type === "Failed"),
  );

  assert.deepEqual((await app.deploy([cron("0 4 * * *"), job("migrate")])).changes, ["update CronJob/nightly"]);
  await app.run("status");
  await app.delete();
  assert.deepEqual(await api.names("batch/v1 Job", ""), []);
});

clusterTest("wait-for-kind holds a resource back until a controller has made its CRD", async (t) => {
  const [app, api] = [appOf(t), apiOf(t)];
  const { crd, widget } = widgets(t);
  assert.match((await app.fails([widget("a")])).text, /annotate the resource with 'kapp-deno\/wait-for-kind'/);

  const objects = [widget("a", { meta: { annotations: { "kapp-deno/wait-for-kind": "Namespaced" } } }), configMap("b")];
  const deploying = app.deploy(objects);
  await until("the rest of the app is there", () => api.get(configMap("b")));
  await api.create(crd);
  await deploying;
  assert.deepEqual((await app.deploy([configMap("b")])).changes, ["delete Widget/a"]);
});
