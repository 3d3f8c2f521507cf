import { groupOf } from "../resource/resource.ts";
import { KUSTOMIZE_ADVICE, KUSTOMIZE_GROUP } from "./other_tools_files.ts";

type Served = { apiVersion: string; kind: string };
/** With no `kinds`, the row covers the rest of that version. */
type Removal = [apiVersion: string, release: string, successor: string, kinds?: string[]];

const WORKLOADS = ["Deployment", "DaemonSet", "ReplicaSet"];
const POD_SECURITY = "Pod Security Admission";
const FLOW_CONTROL = "flowcontrol.apiserver.k8s.io";

/** From https://kubernetes.io/docs/reference/using-api/deprecation-guide/. The first match counts. */
const REMOVALS: Removal[] = [
  ["extensions/v1beta1", "1.16", "apps/v1", WORKLOADS],
  ["extensions/v1beta1", "1.16", "networking.k8s.io/v1", ["NetworkPolicy"]],
  ["extensions/v1beta1", "1.16", POD_SECURITY, ["PodSecurityPolicy"]],
  ["extensions/v1beta1", "1.22", "networking.k8s.io/v1", ["Ingress"]],
  ["apps/v1beta1", "1.16", "apps/v1"],
  ["apps/v1beta2", "1.16", "apps/v1"],
  [
    "admissionregistration.k8s.io/v1beta1",
    "1.22",
    "admissionregistration.k8s.io/v1",
    ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"],
  ],
  ["apiextensions.k8s.io/v1beta1", "1.22", "apiextensions.k8s.io/v1"],
  ["apiregistration.k8s.io/v1beta1", "1.22", "apiregistration.k8s.io/v1"],
  ["certificates.k8s.io/v1beta1", "1.22", "certificates.k8s.io/v1", ["CertificateSigningRequest"]],
  ["coordination.k8s.io/v1beta1", "1.22", "coordination.k8s.io/v1", ["Lease"]],
  ["networking.k8s.io/v1beta1", "1.22", "networking.k8s.io/v1", ["Ingress", "IngressClass"]],
  ["rbac.authorization.k8s.io/v1beta1", "1.22", "rbac.authorization.k8s.io/v1"],
  ["scheduling.k8s.io/v1beta1", "1.22", "scheduling.k8s.io/v1", ["PriorityClass"]],
  ["storage.k8s.io/v1beta1", "1.22", "storage.k8s.io/v1", ["CSIDriver", "CSINode", "StorageClass", "VolumeAttachment"]],
  ["autoscaling/v2beta1", "1.25", "autoscaling/v2"],
  ["batch/v1beta1", "1.25", "batch/v1"],
  ["discovery.k8s.io/v1beta1", "1.25", "discovery.k8s.io/v1"],
  ["events.k8s.io/v1beta1", "1.25", "events.k8s.io/v1"],
  ["node.k8s.io/v1beta1", "1.25", "node.k8s.io/v1"],
  ["policy/v1beta1", "1.25", POD_SECURITY, ["PodSecurityPolicy"]],
  ["policy/v1beta1", "1.25", "policy/v1"],
  ["autoscaling/v2beta2", "1.26", "autoscaling/v2"],
  [`${FLOW_CONTROL}/v1beta1`, "1.26", `${FLOW_CONTROL}/v1`],
  ["storage.k8s.io/v1beta1", "1.27", "storage.k8s.io/v1", ["CSIStorageCapacity"]],
  [`${FLOW_CONTROL}/v1beta2`, "1.29", `${FLOW_CONTROL}/v1`],
  [`${FLOW_CONTROL}/v1beta3`, "1.32", `${FLOW_CONTROL}/v1`],
];

/** The stable APIs that came after Kubernetes 1.25, the oldest that kapp is tested on. */
const ARRIVALS: [apiVersion: string, release: string, kinds: string[]][] = [
  [`${FLOW_CONTROL}/v1`, "1.29", ["FlowSchema", "PriorityLevelConfiguration"]],
  ["admissionregistration.k8s.io/v1", "1.30", ["ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"]],
  ["networking.k8s.io/v1", "1.33", ["IPAddress", "ServiceCIDR"]],
  ["resource.k8s.io/v1", "1.34", ["DeviceClass", "ResourceClaim", "ResourceClaimTemplate", "ResourceSlice"]],
  ["storage.k8s.io/v1", "1.34", ["VolumeAttributesClass"]],
];

/** The likely reason why the cluster does not serve a manifest's type, as a sentence, if there is one. */
export function unknownKindHint(apiVersion: string, kind: string, served: readonly Served[]): string | undefined {
  if (groupOf(apiVersion) === KUSTOMIZE_GROUP) return `This is input for kustomize, and ${KUSTOMIZE_ADVICE}`;

  const alike = served.filter((type) => type.kind.toLowerCase() === kind.toLowerCase());
  const miscased = alike.find((type) => type.apiVersion.toLowerCase() === apiVersion.toLowerCase());
  if (miscased) return `Case matters here; write apiVersion '${miscased.apiVersion}' and kind '${miscased.kind}'`;

  const removal = REMOVALS.find(([version, , , kinds]) => version === apiVersion && (!kinds || kinds.includes(kind)));
  if (removal) return `${kind} was removed from ${apiVersion} in Kubernetes ${removal[1]}; use ${removal[2]} instead`;

  const arrival = ARRIVALS.find(([version, , kinds]) => version === apiVersion && kinds.includes(kind));
  const tooNew = arrival && `${kind} in ${apiVersion} needs Kubernetes ${arrival[1]} or later`;
  if (alike.length === 0) return tooNew;
  const sameGroup = alike.filter((type) => groupOf(type.apiVersion) === groupOf(apiVersion));
  const nearest = sameGroup.length > 0 ? sameGroup : alike;
  const versions = [...new Set(nearest.map((type) => type.apiVersion))].join(", ");
  return `${tooNew ? `${tooNew}. ` : ""}The cluster serves ${nearest[0].kind} as ${versions}`;
}
