import type { Cluster } from "../kube/cluster.ts";
import { crdUpgradeProblems } from "../review/crd_safety.ts";
import { inContext, InputError, KappError } from "../base/errors.ts";
import { describe } from "../resource/resource.ts";
import type { Config } from "../rules/config.ts";
import type { JsonObject } from "../base/json.ts";
import { accessReviewer, rulesReviewer } from "./access_review.ts";
import { type CheckedChange, missingPermissions } from "./permission_check.ts";

/** A preflight check returns the problems that it finds, and writes nothing. */
type Check = (cluster: Cluster, changes: CheckedChange[], options: CheckOptions) => Promise<string[]> | string[];
type CheckOptions = { settings: JsonObject; signal?: AbortSignal };

const CHECKS = new Map<string, Check>([
  ["CRDUpgradeSafety", checkCrdUpgrades],
  ["PermissionValidation", checkPermissions],
]);

/**
 * Runs `checks`, or by default those that the Config names. The first check that fails throws with all its findings.
 */
export async function runPreflight(
  cluster: Cluster,
  changes: CheckedChange[],
  { checks, config, signal }: { checks: string[] | undefined; config: Config; signal?: AbortSignal },
): Promise<void> {
  for (const name of new Set(checks ?? config.preflightRules.map((rule) => rule.name))) {
    const check = CHECKS.get(name);
    if (!check) throw new InputError(`unknown preflight check "${name}" (known: ${[...CHECKS.keys()].join(", ")})`);
    const settings = config.preflightRules.find((rule) => rule.name === name)?.config ?? {};
    try {
      const findings = await check(cluster, changes, { settings, signal });
      if (findings.length > 0) throw new KappError(findings.join("\n"));
    } catch (error) {
      throw inContext(`preflight checks failed: running preflight check "${name}"`, error);
    }
  }
}

function checkCrdUpgrades(_cluster: Cluster, changes: CheckedChange[]): string[] {
  return changes.flatMap(({ op, ref, live, desired }) => {
    const isCrd = ref.apiVersion === "apiextensions.k8s.io/v1" && ref.kind === "CustomResourceDefinition";
    if (!isCrd || op !== "update" || !live || !desired) return [];
    return crdUpgradeProblems(live, desired).map((problem) => `${describe(ref)}: ${problem}`);
  });
}

function checkPermissions(cluster: Cluster, changes: CheckedChange[], options: CheckOptions): Promise<string[]> {
  const { settings, signal } = options;
  const reviewer = settings.permissionValidatorResource === "SelfSubjectRulesReview" ? rulesReviewer : accessReviewer;
  return missingPermissions(cluster, changes, { ask: reviewer(cluster, { signal }), signal });
}
