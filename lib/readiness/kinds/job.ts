import type { Job } from "../../resource/api_types.ts";
import type { Readiness } from "../readiness.ts";
import { conditionsOf, count, failed, READY, waiting } from "../status.ts";

export function jobReadiness(job: Job): Readiness {
  for (const { type, status, reason, message } of conditionsOf(job)) {
    if (status !== "True") continue;
    if (type === "Complete") return READY;
    if (type === "Failed") return failed(`Failed with reason ${reason}: ${message}`);
  }
  const counts = (["active", "failed", "succeeded"] as const).map((name) => `${count(job.status?.[name])} ${name}`);
  return waiting(`Waiting to complete (${counts.join(", ")})`);
}
