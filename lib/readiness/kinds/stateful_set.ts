import { numberField, textField } from "../../resource/fields.ts";
import type { Resource } from "../../resource/resource.ts";
import type { Readiness } from "../readiness.ts";
import { failed, READY, statusCount, waiting, whileStale } from "../status.ts";

export function statefulSetReadiness(set: Resource): Readiness {
  const stale = whileStale(set);
  if (stale) return stale;
  const replicas = numberField(set, "spec", "replicas");
  if (replicas === undefined) return failed("Expected spec.replicas to be set");

  // With OnDelete no controller replaces the old pods, so waiting for that would never end.
  const rolls = textField(set, "spec", "updateStrategy", "type") !== "OnDelete";
  const partition = numberField(set, "spec", "updateStrategy", "rollingUpdate", "partition") ?? 0;
  const outdated = replicas - partition - statusCount(set, "updatedReplicas");
  if (rolls && outdated > 0) return waiting(`Waiting for ${outdated} replicas to be updated`);

  const unready = replicas - statusCount(set, "readyReplicas");
  if (unready > 0) return waiting(`Waiting for ${unready} replicas to be ready`);

  const surplus = statusCount(set, "replicas") - replicas;
  return surplus > 0 ? waiting(`Waiting for ${surplus} replicas to be deleted`) : READY;
}
