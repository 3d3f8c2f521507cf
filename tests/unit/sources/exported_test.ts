import assert from "node:assert/strict";
import { withoutServerFields } from "../../../lib/sources/exported.ts";
import { parseManifests } from "../../../lib/sources/parse.ts";

const read = (text) => parseManifests(text, { source: "stdin" })[0].resource;

Deno.test("withoutServerFields() returns a hand-written manifest as it is", () => {
  const resource = read(`
    apiVersion: v1
    kind: Service
    metadata: {name: a, creationTimestamp: null, annotations: {}, ownerReferences: [{uid: "1"}]}
    spec: {clusterIP: 10.96.0.10}
    status: {}`);
  assert.equal(withoutServerFields(resource), resource);
});

Deno.test("withoutServerFields() cleans an export, which loading had left whole", () => {
  const resource = read(`
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: a
      uid: "1"
      resourceVersion: "2"
      generation: 3
      creationTimestamp: 2024-01-02T03:04:05Z
      managedFields: []
      ownerReferences: [{uid: "2"}]
      finalizers: [kubernetes.io/pvc-protection, shop.example/keep]
      annotations:
        deployment.kubernetes.io/revision: "4"
        kapp.k14s.io/identity: x
        kubectl.kubernetes.io/last-applied-configuration: "{}"
    status: {replicas: 1}`);
  assert.deepEqual(withoutServerFields(resource), {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: "a", finalizers: ["shop.example/keep"] },
  });
  assert.deepEqual([resource.metadata.creationTimestamp, resource.status], ["2024-01-02T03:04:05Z", { replicas: 1 }]);
});

const selector = { matchLabels: { "controller-uid": "1" } };
const labelled = (labels) => ({ metadata: { labels } });
const specs = [
  [
    "drops a Job's generated selector",
    "Job",
    { selector, template: labelled({ "batch.kubernetes.io/controller-uid": "1", "job-name": "a", app: "a" }) },
    { template: labelled({ app: "a" }) },
  ],
  ["keeps a manual selector", "Job", { selector, manualSelector: true }],
  ["drops a cluster IP", "Service", { clusterIP: "10.96.0.9", clusterIPs: ["10.96.0.9"], ports: [] }, { ports: [] }],
  ["keeps a Service headless", "Service", { clusterIP: "None", clusterIPs: ["None"] }],
  ["drops a Pod's node", "Pod", { nodeName: "a" }, {}],
  ["keeps a volume that the claim asked for", "PersistentVolumeClaim", { volumeName: "a" }],
  ["frees a volume's claim", "PersistentVolume", { claimRef: { name: "a", uid: "2" } }, { claimRef: { name: "a" } }],
];
for (const [name, kind, spec, expected = spec] of specs) {
  Deno.test(`withoutServerFields() ${name}`, () => {
    const apiVersion = kind === "Job" ? "batch/v1" : "v1";
    assert.deepEqual(withoutServerFields({ apiVersion, kind, metadata: { uid: "1" }, spec }).spec, expected);
  });
}
