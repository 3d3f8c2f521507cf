import { textField } from "../../resource/fields.ts";
import type { Resource } from "../../resource/resource.ts";
import type { Readiness } from "../readiness.ts";
import { READY, statusCount, waiting, whileStale } from "../status.ts";

export function daemonSetReadiness(set: Resource): Readiness {
  const stale = whileStale(set);
  if (stale) return stale;

  // With OnDelete no controller replaces the old pods, so waiting for that would never end.
  const rolls = textField(set, "spec", "updateStrategy", "type") !== "OnDelete";
  const outdated = statusCount(set, "desiredNumberScheduled") - statusCount(set, "updatedNumberScheduled");
  if (rolls && outdated > 0) return waiting(`Waiting for ${outdated} updated pods to be scheduled`);

  const unavailable = statusCount(set, "numberUnavailable");
  return unavailable > 0 ? waiting(`Waiting for ${unavailable} unavailable pods`) : READY;
}
