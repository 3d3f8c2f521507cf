import type { Resource } from "../../resource/resource.ts";
import type { Readiness } from "../readiness.ts";
import {
  awaitingGeneration,
  conditionOf,
  explain,
  failed,
  isOtherGeneration,
  notTrue,
  observedGeneration,
  READY,
  waiting,
} from "../status.ts";

/** Judges by `observedGeneration`, `Stalled` and `Ready`, each only if the resource reports it. */
export function customResourceReadiness(resource: Resource): Readiness {
  const ready = conditionOf(resource, "Ready");
  const stalled = conditionOf(resource, "Stalled");
  const stall = stalled?.status === "True" ? stalled : undefined;
  const stallText = stall && explain("Stalled", stall);
  const unreadyText = ready && ready.status !== "True" ? explain(notTrue(ready), ready) : undefined;

  const generations = [observedGeneration(resource), (stall ?? ready)?.observedGeneration];
  if (generations.some((generation) => isOtherGeneration(resource, generation))) {
    const lastReport = stallText ?? unreadyText;
    return waiting(`${awaitingGeneration(resource)}${lastReport ? `; last report: ${lastReport}` : ""}`);
  }
  if (stallText) return failed(stallText);
  return unreadyText ? waiting(unreadyText) : READY;
}
