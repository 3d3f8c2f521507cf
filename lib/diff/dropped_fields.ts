// Kubernetes silently drops a field whose feature gate is off, even under strict validation.
import type { Resource } from "../resource/resource.ts";
import { isCustomResource } from "../rules/matchers.ts";
import { getKey, isObject, type Json } from "../base/json.ts";

/** The server leaves out most values that are false, zero or empty. For `hostUsers`, false is what asks for the feature. */
function asksForSomething(key: string, value: Json): boolean {
  if (typeof value !== "object" || value === null) return Boolean(value) || (key === "hostUsers" && value === false);
  return Object.entries(value).some(([inner, item]) => item !== undefined && asksForSomething(inner, item));
}

function absentPaths(path: string, sent: Json | undefined, kept: Json | undefined): string[] {
  if (Array.isArray(sent) && Array.isArray(kept)) {
    // Once admission has added or removed an item, positions no longer say which item is which.
    if (sent.length !== kept.length) return [];
    return sent.flatMap((item, index) => absentPaths(`${path}[${index}]`, item, kept[index]));
  }
  if (!isObject(sent) || !isObject(kept)) return [];
  return Object.keys(sent).flatMap((key) => {
    const [value, stored] = [sent[key] ?? null, getKey(kept, key)];
    if (stored !== undefined) return absentPaths(`${path}.${key}`, value, stored);
    return asksForSomething(key, value) ? [`${path}.${key}`] : [];
  });
}

/** The fields in the `spec` of a built-in kind that the manifest sets and that were sent, but that the prediction lacks. */
export function droppedFields(
  manifest: Resource,
  { sent, predicted }: { sent: Resource; predicted: Resource },
): string[] {
  if (isCustomResource(manifest)) return [];
  const lost = absentPaths("spec", sent.spec, predicted.spec);
  return lost.length === 0
    ? []
    : absentPaths("spec", manifest.spec, predicted.spec).filter((path) => lost.includes(path));
}
