import type { Resource } from "../../resource/resource.ts";
import type { Readiness } from "../readiness.ts";
import { conditionsOf, failed, READY, statusCount, waiting } from "../status.ts";

export function jobReadiness(job: Resource): Readiness {
  for (const { type, status, reason, message } of conditionsOf(job)) {
    if (status !== "True") continue;
    if (type === "Complete") return READY;
    if (type === "Failed") return failed(`Failed with reason ${reason}: ${message}`);
  }
  const counts = ["active", "failed", "succeeded"].map((name) => `${statusCount(job, name)} ${name}`);
  return waiting(`Waiting to complete (${counts.join(", ")})`);
}
