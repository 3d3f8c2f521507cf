import type { Resource } from "../../resource/resource.ts";
import type { Readiness } from "../readiness.ts";
import { allTrue, explain, notTrue, READY } from "../status.ts";

/** A name conflict means waiting rather than failure, because it clears when the other CRD is deleted. */
export function crdReadiness(crd: Resource): Readiness {
  return allTrue(crd, ["NamesAccepted", "Established"], {
    word: (condition) => explain(notTrue(condition), condition),
  });
}

/** The condition's message, which is long, is left to `causesOf`. */
export function apiServiceReadiness(service: Resource, options: { ignoreFailingApiServices?: boolean }): Readiness {
  if (options.ignoreFailingApiServices) return READY;
  return allTrue(service, ["Available"], {
    word: (condition) => explain(notTrue(condition), { reason: condition.reason }),
  });
}
