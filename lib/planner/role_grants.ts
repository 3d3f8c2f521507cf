import { field, mapsField, textsField } from "../resource/fields.ts";
import type { Resource } from "../resource/resource.ts";
import type { JsonObject } from "../base/json.ts";
import type { Access } from "./access_review.ts";

/** Each single thing that a Role or ClusterRole allows in `namespace`, or everywhere if that is empty. */
export function grantsOf(role: Resource, namespace: string): Access[] {
  return mapsField(role, "rules").flatMap((rule) =>
    textsField(rule, "verbs").flatMap((verb) => [
      ...resourceGrants(rule, { verb, namespace }),
      ...textsField(rule, "nonResourceURLs").map((path) => ({ verb, path })),
    ])
  );
}

/** The rights needed to write a role. An aggregated ClusterRole can come to grant anything, so it needs every right. */
export function neededToWrite(role: Resource, namespace: string): Access[] {
  if (!field(role, "aggregationRule")) return grantsOf(role, namespace);
  return [{ verb: "*", group: "*", resource: "*" }, { verb: "*", path: "*" }];
}

function resourceGrants(rule: JsonObject, common: { verb: string; namespace: string }): Access[] {
  const names = textsField(rule, "resourceNames");
  return textsField(rule, "apiGroups").flatMap((group) =>
    textsField(rule, "resources").flatMap((written) => {
      const [resource, subresource] = written.split(/\/(.*)/);
      return (names.length > 0 ? names : [undefined]).map((name) => ({
        ...common,
        group,
        resource,
        subresource,
        name,
      }));
    })
  );
}
