import { isKind } from "../resource/api_types.ts";
import { groupKind, type Resource } from "../resource/resource.ts";
import { jobReadiness } from "./kinds/job.ts";
import type { Readiness } from "./readiness.ts";
import { type Condition, conditionsOf, waiting } from "./status.ts";

/** If the object is being deleted, a `waiting` verdict that says what blocks the deletion. */
export function whileTerminating(resource: Resource): Readiness | undefined {
  const { deletionTimestamp, finalizers = [] } = resource.metadata;
  if (!deletionTimestamp || isExpiredJob(resource)) return undefined;

  const lead = finalizers.length > 0 ? `Waiting on finalizers: ${finalizers.join(", ")}` : "Deleting";
  const obstacles = namespaceObstacles(resource).map(({ type, reason }) => reason || type);
  return waiting(obstacles.length > 0 ? `${lead} (${obstacles.join(", ")})` : lead);
}

/** Why a Namespace has not gone yet. Each of a Namespace's conditions names a problem when it is True. */
export function namespaceObstacles(resource: Resource): Condition[] {
  return groupKind(resource) === "/Namespace" ? conditionsOf(resource).filter(({ status }) => status === "True") : [];
}

/** A finished Job that its TTL removes is still judged by how it finished. */
function isExpiredJob(resource: Resource): boolean {
  return isKind(resource, "batch/Job") &&
    resource.spec?.ttlSecondsAfterFinished !== undefined &&
    jobReadiness(resource).state !== "waiting";
}
