import type { StatefulSet } from "../../resource/api_types.ts";
import type { Readiness } from "../readiness.ts";
import { count, failed, READY, waiting, whileStale } from "../status.ts";

export function statefulSetReadiness(set: StatefulSet): Readiness {
  const stale = whileStale(set);
  if (stale) return stale;
  const replicas = set.spec?.replicas;
  if (typeof replicas !== "number") return failed("Expected spec.replicas to be set");

  // With OnDelete no controller replaces the old pods, so waiting for that would never end.
  const rolls = set.spec?.updateStrategy?.type !== "OnDelete";
  const partition = count(set.spec?.updateStrategy?.rollingUpdate?.partition);
  const outdated = replicas - partition - count(set.status?.updatedReplicas);
  if (rolls && outdated > 0) return waiting(`Waiting for ${outdated} replicas to be updated`);

  const unready = replicas - count(set.status?.readyReplicas);
  if (unready > 0) return waiting(`Waiting for ${unready} replicas to be ready`);

  const surplus = count(set.status?.replicas) - replicas;
  return surplus > 0 ? waiting(`Waiting for ${surplus} replicas to be deleted`) : READY;
}
