import type { Pod } from "../../resource/api_types.ts";
import { containersOf } from "../containers.ts";
import type { Readiness } from "../readiness.ts";
import { allTrue, conditionOf, explain, failed, READY, waiting } from "../status.ts";

/** Pull errors and crash loops are only waited for here, since either may clear. See `fatalPodProblem`. */
export function podReadiness(pod: Pod): Readiness {
  const phase = pod.status?.phase;
  if (phase === "Succeeded") return READY;
  if (phase === "Failed" || phase === "Unknown") return failed(`Phase is ${phase.toLowerCase()}`);
  if (phase === "Running") return allTrue(pod, ["Initialized", "Ready", "PodScheduled"]);
  if (phase !== "Pending") return waiting("Undetermined phase");

  const scheduling = conditionOf(pod, "PodScheduled");
  const obstacle = containersOf(pod).find((container) => container.waiting)?.waiting ??
    (scheduling?.reason === "Unschedulable" ? scheduling : {});
  return waiting(explain("Pending", obstacle));
}
