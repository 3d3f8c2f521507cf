import { mapField } from "../resource/fields.ts";
import { ANNOTATION } from "../resource/names.ts";
import { valuesAt } from "../resource/path.ts";
import { annotation, type Resource } from "../resource/resource.ts";
import type { Config, PathRule } from "../rules/config.ts";
import { matchesAny } from "../rules/matchers.ts";
import { equal, type Json, parseJson } from "../yaml/json.ts";
import { sortKeys } from "./key_order.ts";
import { withoutHistory, withoutPaths } from "./strip.ts";

/** The value that the `original` annotation records. As in Carvel kapp, exclusion rules ignore their matchers here. */
export function originalOf(manifest: Resource, config: Config): Resource {
  return withoutPaths(withoutHistory(manifest), config.diffAgainstExistingFieldExclusionRules);
}

function sortedJson(value: Json): string {
  if (typeof value === "bigint") return String(value);
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(sortedJson).join(",")}]`;
  let members = "";
  for (const key of sortKeys(Object.keys(value))) {
    const member = value[key];
    if (member !== undefined) members += `${members && ","}${JSON.stringify(key)}:${sortedJson(member)}`;
  }
  return `{${members}}`;
}

const ESCAPED_BY_GO = /[<>&\u2028\u2029]/g;

/** The text of the `original` annotation, as Go writes it. */
export function encodeOriginal(manifest: Resource, config: Config): string {
  return sortedJson(originalOf(manifest, config))
    .replace(ESCAPED_BY_GO, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** The manifest that was last applied; undefined if none is recorded or the record is damaged. */
export function readOriginal(live: Resource): Resource | undefined {
  const text = annotation(live, ANNOTATION.original);
  if (!text) return undefined;
  try {
    const value = parseJson(text);
    return mapField(value, "metadata") ? value as Resource : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Whether the manifest and the live object differ in a field that `original` and its hash cannot see, because an
 * exclusion rule meant for other objects removes it from both. If so, a matching record does not prove "unchanged".
 */
export function hidesDifference(manifest: Resource, live: Resource, config: Config): boolean {
  const hides = ({ resourceMatchers, path }: PathRule) =>
    !matchesAny(resourceMatchers, manifest) && !equal(valuesAt(manifest, path), valuesAt(live, path));
  return config.diffAgainstExistingFieldExclusionRules.some(hides) ||
    config.diffAgainstLastAppliedFieldExclusionRules.some(hides);
}
