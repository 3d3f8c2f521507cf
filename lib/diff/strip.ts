import { ANNOTATION } from "../resource/names.ts";
import { removeAt } from "../resource/path.ts";
import type { Resource } from "../resource/resource.ts";
import type { Config, PathRule } from "../rules/config.ts";
import { matchingRules } from "../rules/matchers.ts";
import { setKey } from "../base/json.ts";

const HISTORY = [ANNOTATION.original, ANNOTATION.originalHash, ANNOTATION.originalDiff, ANNOTATION.originalDiffFull];
const IDENTITY = [ANNOTATION.identity];
const BOOKKEEPING = [...IDENTITY, ...HISTORY];

/** If no annotation is left, the map stays as `{}`, because the stored hash depends on that. */
function withoutAnnotations(resource: Resource, names: string[]): Resource {
  const before = resource.metadata.annotations;
  if (!before || !names.some((name) => before[name] !== undefined)) return resource;
  const annotations: Record<string, string> = {};
  for (const key of Object.keys(before)) if (!names.includes(key)) setKey(annotations, key, before[key]);
  return { ...resource, metadata: { ...resource.metadata, annotations } };
}

export function withoutIdentity(resource: Resource): Resource {
  return withoutAnnotations(resource, IDENTITY);
}

/** Without `original`, its hash and the debugging annotations of old releases. */
export function withoutHistory(resource: Resource): Resource {
  return withoutAnnotations(resource, HISTORY);
}

/** Without the identity annotation, and without those that `withoutHistory` removes. */
export function withoutBookkeeping(resource: Resource): Resource {
  return withoutAnnotations(resource, BOOKKEEPING);
}

/** Without the paths of all these rules, whatever their matchers say. */
export function withoutPaths(resource: Resource, rules: readonly PathRule[]): Resource {
  for (const { path } of rules) resource = removeAt(resource, path);
  return resource;
}

/** What is sent and shown: no history, and none of the fields that a matching exclusion rule names. */
export function strip(resource: Resource, config: Config): Resource {
  return withoutPaths(withoutHistory(resource), matchingRules(config.diffAgainstExistingFieldExclusionRules, resource));
}
