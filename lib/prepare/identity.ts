// The identity annotation and the association label, which tell objects that kapp applied from those made from them.
import { createHash } from "node:crypto";
import { ANNOTATION } from "../resource/names.ts";
import { annotation, keyOf, type Resource } from "../resource/resource.ts";

/** The association label, which ties pods and claims to the object that they were made from. */
export function associationOf(resource: Resource): string {
  return `v1.${createHash("md5").update(keyOf(resource)).digest("hex")}`;
}

export function identityOf(resource: Resource): string {
  return `v1;${keyOf(resource)};${resource.apiVersion}`;
}

/** The `apiVersion` in which kapp wrote this very object, or undefined if a controller made it. */
export function appliedVersion(live: Resource): string | undefined {
  const parts = annotation(live, ANNOTATION.identity)?.split(";") ?? [];
  if (parts.length !== 3 || parts[0] !== "v1") return undefined;
  const { name, generateName } = live.metadata;
  const key = keyOf(live);
  // An object sent with only `generateName` got its name after its identity was written.
  const generatedKey = generateName && name ? `${key.slice(0, -name.length)}${generateName}*` : undefined;
  return parts[1] === key || parts[1] === generatedKey ? parts[2] : undefined;
}

/** Whether kapp applied the object. False for one that only inherited the app's label or annotations, such as a Pod. */
export function isOwned(live: Resource): boolean {
  return appliedVersion(live) !== undefined;
}
