import { InputError } from "../base/errors.ts";
import { ANNOTATION } from "../resource/names.ts";
import { annotation, describe, groupKind, hasAnnotation, type Resource } from "../resource/resource.ts";
import type { Op, WaitOp } from "../model/events.ts";
import { KIND } from "../model/kinds.ts";
import type { Change } from "../model/plan.ts";
import type { Settings } from "../model/settings.ts";

const STRATEGIES: Partial<Record<Op, readonly string[]>> = {
  create: ["", "fallback-on-update", "fallback-on-update-or-noop"],
  update: ["", "fallback-on-replace", "always-replace", "skip"],
  delete: ["", "orphan"],
};

const SYSTEM_NAMESPACES = ["default", "kube-node-lease", "kube-public", "kube-system"];

/** `resource` is the manifest, or the live object for a deletion. */
export function strategyFor(op: Op, resource: Resource, apply: Settings["apply"]): string {
  if (op === "create") return annotation(resource, ANNOTATION.createStrategy) ?? "";
  if (op === "update") return annotation(resource, ANNOTATION.updateStrategy) ?? apply.defaultUpdateStrategy;
  if (op !== "delete") return "";
  const inoperable = groupKind(resource) === KIND.namespace && SYSTEM_NAMESPACES.includes(resource.metadata.name!);
  return inoperable ? "orphan" : annotation(resource, ANNOTATION.deleteStrategy) ?? "";
}

export function waitFor(wait: WaitOp, resource: Resource, { enabled }: Settings["wait"]): WaitOp {
  return enabled && !hasAnnotation(resource, ANNOTATION.disableWait) ? wait : "noop";
}

export function mayReplace({ strategy }: Pick<Change, "strategy">): boolean {
  return strategy === "fallback-on-replace" || strategy === "always-replace";
}

export function checkStrategies(changes: readonly Change[]): void {
  const unknown = changes.find(({ op, strategy }) => STRATEGIES[op]?.includes(strategy) === false);
  if (unknown) throw new InputError(`Unknown ${unknown.op} strategy: ${unknown.strategy}`);
}

/** What to do about an update that the server refuses because a field is immutable. */
export function replaceHint(change: Change): string {
  return `${describe(change.ref)} cannot be changed in place. To delete and create it again, annotate it ` +
    `'${ANNOTATION.updateStrategy}: fallback-on-replace' or pass --apply-default-update-strategy=fallback-on-replace.`;
}
