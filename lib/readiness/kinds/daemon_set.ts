import type { DaemonSet } from "../../resource/api_types.ts";
import type { Readiness } from "../readiness.ts";
import { count, READY, waiting, whileStale } from "../status.ts";

export function daemonSetReadiness(set: DaemonSet): Readiness {
  const stale = whileStale(set);
  if (stale) return stale;

  // With OnDelete no controller replaces the old pods, so waiting for that would never end.
  const rolls = set.spec?.updateStrategy?.type !== "OnDelete";
  const outdated = count(set.status?.desiredNumberScheduled) - count(set.status?.updatedNumberScheduled);
  if (rolls && outdated > 0) return waiting(`Waiting for ${outdated} updated pods to be scheduled`);

  const unavailable = count(set.status?.numberUnavailable);
  return unavailable > 0 ? waiting(`Waiting for ${unavailable} unavailable pods`) : READY;
}
