import { InputError, messageOf } from "../base/errors.ts";
import { ANNOTATION, OURS } from "../resource/names.ts";
import { annotation, describe, hasAnnotation, keyOf, type Resource } from "../resource/resource.ts";
import { type CelRule, type CelSources, type Compile, compileCelRule } from "./cel_rule.ts";

/** The CEL that may be needed to judge this object. It is unknown for an `exists` object, which someone else writes. */
export function possibleCel(resource: Resource): CelSources | "unknown" | undefined {
  return hasAnnotation(resource, ANNOTATION.exists) ? "unknown" : sourcesOf(resource);
}

/** The Deployment controller copies a Deployment's annotations to its ReplicaSets, but they are not meant for those. */
export function inheritsAnnotations({ kind, metadata }: Resource): boolean {
  return kind === "ReplicaSet" && (metadata.ownerReferences ?? []).some((owner) => owner.kind === "Deployment");
}

/**
 * Gives the rule that an object's `ready-when` and `failed-when` annotations make. Those of `resources` are checked at
 * once, and all bad ones are refused together. A bad one that turns up later gives the verdict `error`.
 */
export function annotationRules(
  resources: Resource[],
  compiler: Compile | undefined,
): (resource: Resource) => CelRule | undefined {
  const compiled = new Map<string, CelRule>();
  // An `exists` manifest is never written, so its annotations do not reach the live object.
  const unwritten = new Map<string, CelRule>();

  function ruleOf(resource: Resource): CelRule | undefined {
    const sources = sourcesOf(resource);
    if (!sources) return undefined;
    if (!compiler) throw new InputError(`CEL annotations were added to ${describe(resource)} after planning`);
    const key = JSON.stringify(sources);
    const placeOf = (part: string) =>
      `annotation '${part === "ready" ? OURS.readyWhen : OURS.failedWhen}' on ${describe(resource)}`;
    if (!compiled.has(key)) compiled.set(key, compileCelRule(sources, { compile: compiler, placeOf }));
    return compiled.get(key);
  }

  const problems = new Set<string>();
  for (const resource of resources) {
    try {
      const rule = ruleOf(resource);
      if (rule && hasAnnotation(resource, ANNOTATION.exists)) unwritten.set(keyOf(resource), rule);
    } catch (error) {
      problems.add(messageOf(error));
    }
  }
  if (problems.size > 0) throw new InputError([...problems].join("\n"));

  return (resource) => {
    try {
      return unwritten.get(keyOf(resource)) ?? ruleOf(resource);
    } catch (error) {
      return { usesAssociated: false, verdict: () => ({ state: "error", reason: messageOf(error) }) };
    }
  };
}

function sourcesOf(resource: Resource): CelSources | undefined {
  const ready = annotation(resource, OURS.readyWhen);
  const failed = annotation(resource, OURS.failedWhen);
  return (ready ?? failed) === undefined || inheritsAnnotations(resource) ? undefined : { ready, failed };
}
