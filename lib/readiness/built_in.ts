import { groupKind, type Resource } from "../resource/resource.ts";
import { apiServiceReadiness, crdReadiness } from "./kinds/api_extensions.ts";
import { daemonSetReadiness } from "./kinds/daemon_set.ts";
import { deploymentReadiness } from "./kinds/deployment.ts";
import { jobReadiness } from "./kinds/job.ts";
import { kappControllerReadiness } from "./kinds/kapp_controller.ts";
import { podReadiness } from "./kinds/pod.ts";
import { serviceReadiness } from "./kinds/service.ts";
import { statefulSetReadiness } from "./kinds/stateful_set.ts";
import type { Readiness } from "./readiness.ts";
import { READY } from "./status.ts";
import { whileTerminating } from "./terminating.ts";

type Kind = { apiVersion: string; kind: string };

export type BuiltInOptions = {
  /** Objects that share the resource's association label. */
  associated?: Resource[];
  ignoreFailingApiServices?: boolean;
  /** The server's time. Give it during a wait, when a controller may not have caught up with an edit. */
  now?: number;
};

type KindRule = { judge: (resource: Resource, options: BuiltInOptions) => Readiness; associated?: Kind[] };

const POD = { apiVersion: "v1", kind: "Pod" };
const CLAIM = { apiVersion: "v1", kind: "PersistentVolumeClaim" };
const JOB = { apiVersion: "batch/v1", kind: "Job" };
const REPLICA_SET = { apiVersion: "apps/v1", kind: "ReplicaSet" };

/** Keyed by `apiVersion/Kind`, or by `group/Kind` where the rule serves every version. */
const RULES = new Map<string, KindRule>([
  ["v1/Pod", { judge: podReadiness }],
  ["v1/Service", { judge: serviceReadiness }],
  ["apps/v1/Deployment", { judge: deploymentReadiness, associated: [REPLICA_SET, POD] }],
  ["apps/v1/DaemonSet", { judge: daemonSetReadiness, associated: [REPLICA_SET, POD] }],
  ["apps/v1/StatefulSet", { judge: statefulSetReadiness, associated: [CLAIM, POD] }],
  ["batch/v1/Job", { judge: jobReadiness, associated: [JOB, POD] }],
  ["apiextensions.k8s.io/CustomResourceDefinition", { judge: crdReadiness }],
  ["apiregistration.k8s.io/APIService", { judge: apiServiceReadiness }],
  ["kappctrl.k14s.io/v1alpha1/App", { judge: kappControllerReadiness }],
  ["packaging.carvel.dev/v1alpha1/PackageInstall", { judge: kappControllerReadiness }],
  ["packaging.carvel.dev/v1alpha1/PackageRepository", { judge: kappControllerReadiness }],
]);

/** The verdict that needs no Config. A kind without a rule is ready unless it is being deleted. */
export function builtInReadiness(resource: Resource, options: BuiltInOptions = {}): Readiness {
  const judge = ruleFor(resource)?.judge;
  if (judge === kappControllerReadiness) return judge(resource, options);
  return whileTerminating(resource) ?? judge?.(resource, options) ?? READY;
}

/** Whether the built-in verdict on this kind needs more than an object's metadata. */
export function hasBuiltInReadiness(kind: Kind): boolean {
  return ruleFor(kind) !== undefined;
}

/** The kinds among which an object's children are looked for, by its association label. */
export function associatedKinds(kind: Kind): Kind[] {
  return ruleFor(kind)?.associated ?? [];
}

function ruleFor(kind: Kind): KindRule | undefined {
  return RULES.get(`${kind.apiVersion}/${kind.kind}`) ?? RULES.get(groupKind(kind));
}
