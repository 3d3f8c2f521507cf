import type { JsonObject } from "../base/json.ts";
import { mapField } from "../resource/fields.ts";
import { groupKind, type Resource } from "../resource/resource.ts";
import { KIND } from "../model/kinds.ts";

/** The `metadata` and `spec` of the pods that an object makes, or of the Pod itself. */
export function podTemplateOf(resource: Resource): JsonObject | undefined {
  const kind = groupKind(resource);
  if (kind === KIND.pod) return resource;
  if (kind === KIND.cronJob) return mapField(resource, "spec", "jobTemplate", "spec", "template");
  return mapField(resource, "spec", "template");
}
