import { ANNOTATION } from "../../resource/names.ts";
import type { Path } from "../../resource/path.ts";
import type { LabelScopingRule, Matcher, PathRule } from "../config.ts";
import { annotated, CRON_JOBS, EACH, EVERYTHING, except, kinds, SERVICES, WORKLOADS } from "./kinds.ts";

function templateLabels(holders: Matcher[], template: Path): PathRule {
  return {
    resourceMatchers: except(holders, [annotated(ANNOTATION.disableOwnershipLabels)]),
    path: [...template, "metadata", "labels"],
  };
}

export const OWNERSHIP_LABEL_RULES: PathRule[] = [
  { resourceMatchers: EVERYTHING, path: ["metadata", "labels"] },
  templateLabels([...WORKLOADS, ...kinds(["Job"], ["batch/v1beta1", "batch/v2alpha1"])], ["spec", "template"]),
  templateLabels(
    kinds(["StatefulSet"], ["apps/v1", "apps/v1beta1", "extensions/v1beta1"]),
    ["spec", "volumeClaimTemplates", EACH],
  ),
  templateLabels(CRON_JOBS, ["spec", "jobTemplate", "spec", "template"]),
];

function selector(holders: Matcher[], path: Path): LabelScopingRule {
  const optedOut = [annotated(ANNOTATION.disableDefaultScoping), annotated(ANNOTATION.disableScoping)];
  return { resourceMatchers: except(holders, optedOut), path, isDefault: true };
}

/** Carvel kapp leaves `policy/v1` budgets unscoped, so scoping them would change every one on takeover. */
export const LABEL_SCOPING_RULES: LabelScopingRule[] = [
  selector(SERVICES, ["spec", "selector"]),
  selector([...WORKLOADS, ...kinds(["PodDisruptionBudget"], ["policy/v1beta1"])], ["spec", "selector", "matchLabels"]),
];
