import { type Deployment, isKind, type ReplicaSet } from "../../resource/api_types.ts";
import { ANNOTATION, DEPLOYMENT_REVISION } from "../../resource/names.ts";
import { annotation, type Resource } from "../../resource/resource.ts";
import type { Readiness } from "../readiness.ts";
import { count, failed, READY, waiting, whileStale } from "../status.ts";

/**
 * The verdict on a Deployment that asks for only some of its new replicas. It is `undefined` if it does not ask, or if
 * its current ReplicaSet has not been seen: watches on two kinds are not in step, so that is no failure.
 */
export function minimumReplicasReadiness(deployment: Deployment, associated: Resource[]): Readiness | undefined {
  const wanted = annotation(deployment, ANNOTATION.minimumReplicas);
  if (wanted === undefined || associated.length === 0) return undefined;
  const minimum = parseMinimum(wanted, count(deployment.spec?.replicas, 1));
  if (minimum === undefined) {
    return failed(`Expected annotation '${ANNOTATION.minimumReplicas}' to be N or N%, but was '${wanted}'`);
  }

  const current = associated.find((candidate) => isCurrentReplicaSet(candidate, deployment));
  if (!current) return undefined;

  // The revision annotation can still name the previous ReplicaSet when the generation is already observed.
  const updated = deployment.spec?.paused === true ? Infinity : count(deployment.status?.updatedReplicas);
  const available = Math.min(count(current.status?.availableReplicas), updated);
  if (available < minimum) {
    return waiting(`Waiting for at least ${minimum} available replicas (currently ${available} available)`);
  }
  return whileStale(current) ?? READY;
}

function parseMinimum(text: string, replicas: number): number | undefined {
  const match = /^(\d+)(%?)$/.exec(text);
  if (!match) return undefined;
  const asked = match[2] ? Math.floor(replicas * Number(match[1]) / 100) : Number(match[1]);
  return Math.min(Math.max(asked, 1), replicas);
}

function isCurrentReplicaSet(candidate: Resource, deployment: Deployment): candidate is ReplicaSet {
  return isKind(candidate, "apps/ReplicaSet") &&
    annotation(candidate, DEPLOYMENT_REVISION) === annotation(deployment, DEPLOYMENT_REVISION) &&
    (candidate.metadata.ownerReferences ?? []).some((owner) => owner.uid === deployment.metadata.uid);
}
