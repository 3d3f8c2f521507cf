// What differs between versions of Kubernetes.
import assert from "node:assert/strict";
import { isAtLeast, testedKubernetes } from "../../scripts/sandbox/kubernetes_version.ts";
import { clusterTest } from "../support/cluster.ts";
import { deployment, manifest, podSpec, withMetadata } from "../support/manifests.ts";
import { appTest } from "../support/workflow.ts";

const version = testedKubernetes();

clusterTest("the server has the version that is being tested", async (t) => {
  const { major, minor } = (await t.api.request("GET", "/version")).body;
  assert.equal(`${major}.${parseInt(minor)}`, version);
});

appTest("a field that the server drops because its feature is off gives a warning", async (app) => {
  const gated = isAtLeast(version, "1.33") ? { hostnameOverride: "web" } : { hostUsers: false };
  const warning = new RegExp(`drops fields of deployment/web .*: spec.template.spec.${Object.keys(gated)}\\.`);
  for (const replicas of [1, 2]) {
    await app.deploy([deployment("web", { spec: { replicas }, pod: gated })], { wait: false });
    assert.match(app.said, warning);
  }
  await app.deploy([deployment("web")], { wait: false });
  assert.doesNotMatch(app.said, /drops/);
});

appTest("an update of a Job keeps the annotations that the server gave it", async (app, api) => {
  const job = manifest("batch/v1 Job", "once", {
    spec: { template: { spec: podSpec({ restartPolicy: "Never" }) } },
  });
  const labelled = withMetadata(job, { labels: { tier: "batch" } });
  const keys = async () => Object.keys((await api.get(job)).metadata.annotations);
  await app.deploy([job]);
  const before = await keys();
  assert.deepEqual(await app.diff([labelled]), ["update Job/once: metadata.labels.tier"]);
  await app.converge([labelled]);
  assert.deepEqual(await keys(), before);
});

if (!isAtLeast(version, "1.30")) {
  appTest("a kind that came after the server's version is refused, naming the version that has it", async (app) => {
    const policy = manifest("admissionregistration.k8s.io/v1 ValidatingAdmissionPolicy", "rule");
    await app.refuses(app.deploy([policy]), /Expected to find kind[^]*needs Kubernetes 1\.30 or later\.$/);
  });
}
