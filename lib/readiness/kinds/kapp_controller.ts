import { textField } from "../../resource/fields.ts";
import type { Resource } from "../../resource/resource.ts";
import type { Readiness } from "../readiness.ts";
import { conditionsOf, explain, failed, READY, waiting, whileStale } from "../status.ts";
import { whileTerminating } from "../terminating.ts";

const FAILURES = new Map([["ReconcileFailed", "Reconcile failed"], ["DeleteFailed", "Delete failed"]]);

/** For kapp-controller's App, PackageInstall and PackageRepository, which can also fail while they are deleted. */
export function kappControllerReadiness(resource: Resource): Readiness {
  const stale = whileStale(resource);
  if (stale) return stale;

  for (const { type, status, reason, message } of conditionsOf(resource)) {
    if (status !== "True") continue;
    if (type === "Reconciling") return waiting("Reconciling");
    const failure = FAILURES.get(type);
    const useful = textField(resource, "status", "usefulErrorMessage");
    if (failure) return failed(explain(failure, { reason, message: useful || message }));
  }
  return whileTerminating(resource) ?? READY;
}
