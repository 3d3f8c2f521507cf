// Manifests of public projects, and webhooks that fail closed.
import assert from "node:assert/strict";
import { parseManifests } from "../../lib/sources/parse.ts";
import {
  annotated,
  configMap,
  inNamespace,
  type Manifest,
  manifest,
  REPLACEABLE,
  withMetadata,
} from "../support/manifests.ts";
import { needsShared, sharedPath } from "../support/shared.ts";
import { until } from "../support/until.ts";
import { appTest, fails } from "../support/workflow.ts";

const REAL = { exclusive: true, ...needsShared("manifests") };
const NO_WAIT = { wait: false };

function read(file: string): Manifest[] {
  const text = Deno.readTextFileSync(sharedPath("manifests", file)!);
  return parseManifests(text, { source: file }).map(({ resource }) => resource);
}

appTest("a webhook that is down does not stop planning, and no replace starts meanwhile", async (app, api, t) => {
  const labels = { guarded: t.namespace };
  const frozen = (key: string) =>
    annotated({ ...configMap("frozen", { data: { key } }), immutable: true }, REPLACEABLE);
  const [guarded, added] = [frozen("new"), configMap("added")].map((manifest) => withMetadata(manifest, { labels }));
  await app.deploy([frozen("old")]);
  const webhook = manifest("admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration", api.unique("down"), {
    webhooks: [{
      name: "down.example.test",
      admissionReviewVersions: ["v1"],
      sideEffects: "None",
      clientConfig: { service: { namespace: t.namespace, name: "absent" } },
      rules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["configmaps"] }],
      objectSelector: { matchLabels: labels },
    }],
  });
  await api.create(webhook);
  await api.untilRefused(added, /failed calling webhook/);

  await fails(app.deploy([guarded], { applyTimeout: 500 }), /failed calling webhook/);
  assert.deepEqual((await api.get(guarded)).data, { key: "old" });

  const deploying = app.converge([guarded, added]);
  await until("a write is retried", () => app.emitted("applied").some(({ retry }) => retry));
  await api.remove(webhook);
  await deploying;
  assert.match(app.said, /Validation was skipped .*the server could not check them/);
}, { exclusive: true });

appTest("microservices-demo is taken over from kubectl, and each Service keeps its pods", async (app, api, t) => {
  const file = "microservices-demo/kubernetes-manifests.yaml";
  const objects = read(file);
  await t.kubectl(["apply", "-f", sharedPath("manifests", file)!]);
  const uids = () => Promise.all(objects.map((manifest) => api.uid(manifest)));
  const before = await uids();

  await app.converge(objects);

  assert.deepEqual(await uids(), before);
  for (const manifest of objects.filter(({ kind }) => kind === "Service")) {
    const { selector } = (await api.get(manifest)).spec;
    assert.deepEqual(selector, manifest.spec.selector);
    assert.notEqual((await api.list("v1 Pod", selector)).length, 0, manifest.metadata.name);
  }
}, REAL);

appTest("gatekeeper keeps what its controller wrote into its Secret", async (app, api, t) => {
  const objects = read("gatekeeper/gatekeeper.yaml");
  t.defer(() => app.delete(NO_WAIT));
  await app.deploy(objects);
  const certificate = inNamespace(manifest("v1 Secret", "gatekeeper-webhook-server-cert"), "gatekeeper-system");
  const data = { "tls.crt": btoa("issued at run time") };
  await api.edit(certificate, { data }, { manager: "gatekeeper" });

  assert.deepEqual(await app.diff(objects), []);
  await app.converge(objects.map((one) => one.kind === "Secret" ? annotated(one, { team: "policy" }) : one));
  assert.deepEqual((await api.get(certificate)).data, data);
}, REAL);

appTest("ingress-nginx upgrades with fallback-on-replace, and names that remedy without it", async (app, api, t) => {
  const [old, current] = [read("ingress-nginx-old/deploy.yaml"), read("ingress-nginx/deploy.yaml")];
  t.defer(() => app.delete(NO_WAIT));
  await app.converge(old);

  await app.refuses(app.deploy(current), /immutable[^]*--apply-default-update-strategy=fallback-on-replace/);
  await app.deploy(current, { defaultUpdateStrategy: "fallback-on-replace" });

  const controller = current.find(({ kind }) => kind === "Deployment")!;
  const image = ({ spec }: Manifest) => spec.template.spec.containers[0].image;
  assert.equal(image(await api.get(controller)), image(controller));
  // Its Jobs remove themselves when they finish.
  assert.deepEqual((await app.diff(current)).filter((change) => !change.startsWith("create Job/")), []);
}, REAL);
