import assert from "node:assert/strict";
import { rebase } from "../../../lib/diff/rebase.ts";
import { contextWith, object } from "./support.ts";

const PULL_SECRET = "secretgen.carvel.dev/image-pull-secret: ''";
const OPTED_OUT = `metadata: {annotations: {${PULL_SECRET}, kapp.k14s.io/disable-default-secretgen-rebase-rules: ''}}`;
const ROLE = "rbac.authorization.k8s.io/v1/ClusterRole";

const cases = [
  {
    name: "takes metadata from the cluster, but labels and annotations from the manifest",
    type: "v1/ConfigMap",
    manifest: "metadata: {labels: {a: b}, finalizers: [mine]}",
    live: "metadata: {uid: u, labels: {c: d}, annotations: {e: f}}",
    expected: "metadata: {uid: u, labels: {a: b}}",
  },
  {
    name: "keeps a cluster IP, but not a node port",
    type: "v1/Service",
    manifest: "spec: {ports: [port: 80]}",
    live: "spec: {clusterIP: 10.0.0.1, clusterIPs: [10.0.0.1], ports: [{port: 80, nodePort: 30000}]}",
    expected: "spec: {clusterIP: 10.0.0.1, ports: [port: 80]}",
  },
  {
    name: "prefers the manifest's CA bundle",
    type: "admissionregistration.k8s.io/v1/ValidatingWebhookConfiguration",
    manifest: "webhooks: [clientConfig: {caBundle: new}, {}]",
    live: "webhooks: [clientConfig: {caBundle: a}, clientConfig: {caBundle: b}]",
    expected: "webhooks: [clientConfig: {caBundle: new}, clientConfig: {caBundle: b}]",
  },
  {
    name: "appends a ServiceAccount's last generated secrets, once",
    type: "v1/ServiceAccount",
    manifest: "imagePullSecrets: [name: shop-dockercfg-1]",
    live: `{imagePullSecrets: [name: shop-dockercfg-1, name: other],
      secrets: [name: shop-dockercfg-1, name: shop-token-1, {name: shop-token-2, uid: u}]}`,
    expected: "{imagePullSecrets: [name: shop-dockercfg-1], secrets: [name: shop-token-2, name: shop-dockercfg-1]}",
  },
  {
    name: "keeps what secretgen filled in",
    type: "v1/Secret",
    manifest: `{metadata: {annotations: {${PULL_SECRET}}}, data: {.dockerconfigjson: empty}}`,
    live: "{metadata: {annotations: {secretgen.carvel.dev/status: ok}}, data: {.dockerconfigjson: full}}",
    expected:
      `{metadata: {annotations: {${PULL_SECRET}, secretgen.carvel.dev/status: ok}}, data: {.dockerconfigjson: full}}`,
  },
  {
    name: "lets a Secret opt out",
    type: "v1/Secret",
    manifest: OPTED_OUT,
    live: "data: {.dockerconfigjson: full}",
    expected: OPTED_OUT,
  },
  {
    name: "keeps aggregated rules",
    type: ROLE,
    manifest: "{aggregationRule: {a: b}, rules: []}",
    live: "rules: [verbs: [get]]",
    expected: "{aggregationRule: {a: b}, rules: [verbs: [get]]}",
  },
  {
    name: "replaces other rules",
    type: ROLE,
    manifest: "rules: []",
    live: "rules: [verbs: [get]]",
    expected: "rules: []",
  },
  {
    name: "shows matchers the result so far, and `new` the manifest as it was",
    type: "v1/ConfigMap",
    rules: `[{type: remove, paths: [[data, a], [data, b]], resourceMatchers: [allMatcher: {}]},
      {type: copy, path: [data, b], sources: [new], resourceMatchers: [emptyFieldMatcher: {path: [data]}]}]`,
    manifest: "data: {a: x, b: z}",
    live: "{}",
    expected: "data: {b: z}",
  },
];
for (const { name, type, rules = "[]", manifest, live, expected } of cases) {
  Deno.test(`rebase() ${name}`, async () => {
    const context = contextWith(`rebaseRules: ${rules}`);
    assert.deepEqual(await rebase(object(type, manifest), object(type, live), context), object(type, expected));
  });
}

Deno.test("rebase() names the object that a rule does not fit", async () => {
  const [manifest, live] = ["spec: text", "spec: {clusterIP: None}"].map((yaml) => object("v1/Service", yaml));
  await assert.rejects(rebase(manifest, live, contextWith()), {
    message: "Rebasing service/shop (v1) cluster: Expected spec to be a map, but found a string",
  });
});
