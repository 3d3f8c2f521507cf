import type { Deployment } from "../../resource/api_types.ts";
import type { Resource } from "../../resource/resource.ts";
import type { Readiness } from "../readiness.ts";
import { type Condition, conditionsOf, count, explain, failed, READY, waiting, whileStale } from "../status.ts";
import { minimumReplicasReadiness } from "./minimum_replicas.ts";

/** How long after an edit the controller has to withdraw a failure that it reported before the edit. */
const OLD_FAILURE_GRACE = 30_000;

/** Without `now`, the controller is assumed to have caught up, and every failure that it reports counts. */
export function deploymentReadiness(
  deployment: Deployment,
  { associated = [], now }: { associated?: Resource[]; now?: number },
): Readiness {
  const stale = whileStale(deployment);
  if (stale) return stale;

  for (const condition of conditionsOf(deployment)) {
    if (condition.type === "Progressing" && condition.status === "False") {
      const leftOver = now !== undefined && predatesRecentEdit(condition, { deployment, now });
      if (!leftOver) return failed(explain("Deployment is not progressing", condition));
    }
    if (condition.type === "ReplicaFailure" && condition.status === "True") {
      return waiting(explain("Deployment has encountered replica failure", condition));
    }
  }
  return minimumReplicasReadiness(deployment, associated) ?? rolloutReadiness(deployment);
}

function rolloutReadiness(deployment: Deployment): Readiness {
  const replicas = count(deployment.spec?.replicas, 1);
  const paused = deployment.spec?.paused === true;
  const note = paused ? " (the Deployment is paused)" : "";

  const unavailable = count(deployment.status?.unavailableReplicas);
  if (unavailable > 0) return waiting(`Waiting for ${unavailable} unavailable replicas${note}`);
  const unready = replicas - count(deployment.status?.readyReplicas);
  if (unready > 0) return waiting(`Waiting for ${unready} replicas to be ready${note}`);
  if (paused) return READY;

  // Between the steps of a rollout every counted pod is ready, although some or all of them are old.
  const outdated = replicas - count(deployment.status?.updatedReplicas);
  if (outdated > 0) return waiting(`Waiting for ${outdated} replicas to be updated`);
  const surplus = count(deployment.status?.replicas) - replicas;
  return surplus > 0 ? waiting(`Waiting for ${surplus} replicas to be deleted`) : READY;
}

/**
 * After a return to an existing ReplicaSet, or a change of scale, the controller reports the new generation as observed
 * but keeps `ProgressDeadlineExceeded` until a pod count moves. Only the time of the edit shows that it is left over.
 */
function predatesRecentEdit(
  condition: Condition,
  { deployment, now }: { deployment: Deployment; now: number },
): boolean {
  const reportedAt = Date.parse(condition.lastUpdateTime ?? "");
  return (deployment.metadata.managedFields ?? []).some(({ subresource, time }) => {
    const editedAt = Date.parse(time ?? "");
    return subresource !== "status" && editedAt >= reportedAt && now - editedAt < OLD_FAILURE_GRACE;
  });
}
