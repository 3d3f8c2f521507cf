/**
 * Asks the server who it takes a client for. SelfSubjectReview does that from Kubernetes 1.28 on. An older server gives
 * the same answer in a CertificateSigningRequest, where it records who made the request.
 */
import type { Cluster } from "../../lib/kube/cluster.ts";
import type { AdminApi } from "../../scripts/sandbox/admin_api.ts";
import { isAtLeast, testedKubernetes } from "../../scripts/sandbox/kubernetes_version.ts";
import type { JsonObject } from "../../lib/base/json.ts";
import { until } from "./until.ts";

const hasReview = () => isAtLeast(testedKubernetes(), "1.28");

/** Any well-formed request will do, since no signer has the name that it is sent to. */
const REQUEST = `-----BEGIN CERTIFICATE REQUEST-----
MIGQMEQCAQAwETEPMA0GA1UEAwwGbm9ib2R5MCowBQYDK2VwAyEAQArg2zuZwXB+
7fhuNkoZOarBG2X97tw/n4Onh05jzjmgADAFBgMrZXADQQCQ4v9sIcyyuP+mXuJJ
jdWSzaUzky/yGn/ZLWmmipENHD3gD57qzqmU/3UIGbftoad7gE5pHwzlPFG61gc3
0f8H
-----END CERTIFICATE REQUEST-----
`;

/** Lets every user call `whoAmI`, which newer servers allow by themselves. */
export async function allowWhoAmI(api: AdminApi): Promise<void> {
  if (hasReview()) return;
  const [group, resource, everyone] = ["certificates.k8s.io", "certificatesigningrequests", "system:authenticated"];
  const metadata = { name: "who-am-i" };
  const objects = {
    clusterroles: { metadata, rules: [{ apiGroups: [group], resources: [resource], verbs: ["create"] }] },
    clusterrolebindings: {
      metadata,
      roleRef: { kind: "ClusterRole", ...metadata },
      subjects: [{ kind: "Group", name: everyone }],
    },
  };
  // Another test may have made them already.
  for (const [plural, body] of Object.entries(objects)) {
    await api.request("POST", `/apis/rbac.authorization.k8s.io/v1/${plural}`, { body });
  }
  const spec = { groups: [everyone], resourceAttributes: { group, resource, verb: "create" } };
  await until(
    "everyone may ask who they are",
    async () => (await api.create("/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec })).status.allowed,
  );
}

/** The client's `username`, and its `uid`, `groups` and `extra` where it has them. */
export async function whoAmI(cluster: Cluster): Promise<JsonObject> {
  if (hasReview()) {
    const review = { apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview", metadata: {} };
    return ((await cluster.review(review)).status as JsonObject).userInfo as JsonObject;
  }
  const { spec } = await cluster.review({
    apiVersion: "certificates.k8s.io/v1",
    kind: "CertificateSigningRequest",
    metadata: { name: crypto.randomUUID() },
    spec: { request: btoa(REQUEST), signerName: "example.test/nobody", usages: ["client auth"] },
  });
  const { request: _request, signerName: _signer, usages: _usages, ...user } = spec as JsonObject;
  return user;
}
