// What kapp says about a manifest that is newer than the server.
import assert from "node:assert/strict";
import { isAtLeast, testedKubernetes } from "../../scripts/sandbox/kubernetes_version.ts";
import { clusterTest } from "../support/cluster.ts";
import { appTest } from "./safety_helpers.ts";
import { deployment, object } from "./safety_objects.ts";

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

if (!isAtLeast(version, "1.30")) {
  appTest("a kind that came after the server's version is refused, naming the version that has it", async (app) => {
    const policy = object("admissionregistration.k8s.io/v1 ValidatingAdmissionPolicy", "rule");
    await app.refuses(app.deploy([policy]), /Expected to find kind[^]*needs Kubernetes 1\.30 or later\.$/);
  });
}
