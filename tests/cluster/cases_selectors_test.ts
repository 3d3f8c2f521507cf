// Adoption, and which selectors get the app's label.
import assert from "node:assert/strict";
import { APP_LABEL, claim, deployment, job, manifest, plainService, workload } from "../support/manifests.ts";
import { until } from "../support/until.ts";
import { appTest, newApp } from "../support/workflow.ts";

appTest("workloads of every kind are adopted in place, then updated and deleted with the app", async (app, api) => {
  const at = (image: string) => [
    deployment("front", { container: { image } }),
    workload("DaemonSet", "agent", { container: { image } }),
    workload("ReplicaSet", "pool", { container: { image } }),
    workload("StatefulSet", "store", {
      container: { image },
      spec: { serviceName: "store", volumeClaimTemplates: [claim("data")] },
    }),
    job("setup"),
    manifest("batch/v1 CronJob", "nightly", { spec: { schedule: "0 3 1 1 *", jobTemplate: { spec: job("").spec } } }),
  ];
  const objects = at("shop:1");
  const identity = ({ metadata, spec }: { metadata: { uid: string }; spec: { selector?: object } }) => [
    metadata.uid,
    spec.selector,
  ];
  const before = (await Promise.all(objects.map((manifest) => api.create(manifest)))).map(identity);

  await app.converge(objects, { wait: false });
  await app.converge(at("shop:2"), { wait: false });
  const after = await Promise.all(objects.map((manifest) => api.get(manifest)));
  assert.deepEqual(after.map(identity), before);
  assert.equal(after[3].spec.template.spec.containers[0].image, "shop:2");

  await app.delete({ wait: false });
  for (const manifest of objects) assert.equal(await api.has(manifest), false, manifest.kind);
});

appTest("a selector that has the app label keeps it", async (app, api) => {
  const web = deployment("web");
  await app.deploy([web], { labelScoping: "always", wait: false });
  await app.converge([deployment("web", { spec: { replicas: 0 } })], { wait: false });
  assert.ok((await api.get(web)).spec.selector.matchLabels[APP_LABEL]);
});

appTest("a Service goes on reaching pods that the app did not label", async (app, api) => {
  await api.create(workload("StatefulSet", "db"));
  const adopted = plainService("adopted", { selector: { app: "web" } });
  await api.create(adopted);
  const [outside, own] = [
    plainService("db", { selector: { app: "db" } }),
    plainService("web", { selector: { app: "web" } }),
  ];

  await app.converge([deployment("web"), adopted, outside, own], { wait: false });

  assert.deepEqual((await api.get(outside)).spec.selector, { app: "db" });
  assert.deepEqual((await api.get(adopted)).spec.selector, { app: "web" });
  assert.deepEqual(Object.keys((await api.get(own)).spec.selector), ["app", APP_LABEL]);
});

appTest("--label-scoping=always scopes every selector", async (app, api) => {
  const outside = plainService("db", { selector: { app: "db" } });
  await app.converge([outside], { labelScoping: "always" });
  assert.ok((await api.get(outside)).spec.selector[APP_LABEL]);

  await api.create(deployment("web"));
  await app.refuses(app.deploy([outside, deployment("web")], { labelScoping: "always" }), /selector.*immutable/);
});

appTest("blue and green apps with the same pod labels each reach only their own pods", async (blue, api, t) => {
  const labels = { app: "web" };
  const green = await newApp(t, { name: "green-shop" });
  await Promise.all([
    blue.converge([deployment("blue", { labels }), plainService("blue", { selector: labels })]),
    green.converge([deployment("green", { labels }), plainService("green", { selector: labels })]),
  ]);
  await until("both have a pod", async () => (await api.list("v1 Pod", labels)).length === 2);

  for (const colour of ["blue", "green"]) {
    const pods = await api.list("v1 Pod", (await api.get(plainService(colour))).spec.selector);
    assert.deepEqual(pods.map(({ metadata }) => metadata.name.split("-")[0]), [colour]);
  }
});
