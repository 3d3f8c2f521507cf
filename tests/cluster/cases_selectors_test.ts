// Adoption, and which selectors get the app's label.
import assert from "node:assert/strict";
import { until } from "../support/until.ts";
import { appTest } from "./safety_helpers.ts";
import { APP_LABEL, claim, deployment, job, object, service, workload } from "./safety_objects.ts";

const POD = object("v1 Pod", "");

appTest("workloads of every kind are adopted in place, then updated and deleted with the app", async (app, others) => {
  const at = (image: string) => [
    deployment("front", { container: { image } }),
    workload("DaemonSet", "agent", { container: { image } }),
    workload("ReplicaSet", "pool", { container: { image } }),
    workload("StatefulSet", "store", {
      container: { image },
      spec: { serviceName: "store", volumeClaimTemplates: [claim("data")] },
    }),
    job("setup"),
    object("batch/v1 CronJob", "nightly", { spec: { schedule: "0 3 1 1 *", jobTemplate: { spec: job("").spec } } }),
  ];
  const objects = at("example.test/app:1");
  const identity = ({ metadata, spec }: { metadata: { uid: string }; spec: { selector?: object } }) => [
    metadata.uid,
    spec.selector,
  ];
  const before = (await Promise.all(objects.map((manifest) => others.create(manifest)))).map(identity);

  await app.converge(objects, { wait: false });
  await app.converge(at("example.test/app:2"), { wait: false });
  const after = await Promise.all(objects.map((manifest) => others.get(manifest)));
  assert.deepEqual(after.map(identity), before);
  assert.equal(after[3].spec.template.spec.containers[0].image, "example.test/app:2");

  await app.delete({ wait: false });
  for (const manifest of objects) assert.equal(await others.has(manifest), false, manifest.kind);
});

appTest("a selector that has the app label keeps it", async (app, others) => {
  const web = deployment("web");
  await app.deploy([web], { labelScoping: "always", wait: false });
  await app.converge([deployment("web", { spec: { replicas: 0 } })], { wait: false });
  assert.ok((await others.get(web)).spec.selector.matchLabels[APP_LABEL]);
});

appTest("a Service goes on reaching pods that the app did not label", async (app, others) => {
  await others.create(workload("StatefulSet", "db"));
  const adopted = service("adopted", { selector: { role: "web" } });
  await others.create(adopted);
  const [outside, own] = [service("db", { selector: { role: "db" } }), service("web", { selector: { role: "web" } })];

  await app.converge([deployment("web"), adopted, outside, own], { wait: false });

  assert.deepEqual((await others.get(outside)).spec.selector, { role: "db" });
  assert.deepEqual((await others.get(adopted)).spec.selector, { role: "web" });
  assert.deepEqual(Object.keys((await others.get(own)).spec.selector), [APP_LABEL, "role"]);
});

appTest("--label-scoping=always scopes every selector", async (app, others) => {
  const outside = service("db", { selector: { role: "db" } });
  await app.converge([outside], { labelScoping: "always" });
  assert.ok((await others.get(outside)).spec.selector[APP_LABEL]);

  await others.create(deployment("web"));
  await app.refuses(app.deploy([outside, deployment("web")], { labelScoping: "always" }), /selector.*immutable/);
});

appTest("blue and green apps with the same pod labels each reach only their own pods", async (blue, others) => {
  const labels = { role: "web" };
  const green = await others.app({ name: "green-shop" });
  await Promise.all([
    blue.converge([deployment("blue", { labels }), service("blue", { selector: labels })]),
    green.converge([deployment("green", { labels }), service("green", { selector: labels })]),
  ]);
  await until("both have a pod", async () => (await others.list(POD, labels)).length === 2);

  for (const colour of ["blue", "green"]) {
    const pods = await others.list(POD, (await others.get(service(colour))).spec.selector);
    assert.deepEqual(pods.map(({ metadata }) => metadata.name.split("-")[0]), [colour]);
  }
});
