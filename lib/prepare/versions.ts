// Versioned resources: each change to one creates a new copy, named `NAME-ver-N`. `NAME` is called the bare name.
import { append } from "../base/collections.ts";
import { InputError } from "../base/errors.ts";
import { ANNOTATION } from "../resource/names.ts";
import { annotation, describe, hasAnnotation, keyOf, type Resource, withMetadata } from "../resource/resource.ts";
import { isOwned } from "./identity.ts";

const DEFAULT_VERSIONS_KEPT = 5;

export type Version = { number: number; live: Resource };

export function isVersioned(resource: Resource): boolean {
  return hasAnnotation(resource, ANNOTATION.versioned);
}

export function versionName(base: string, number: number): string {
  return `${base}-ver-${number}`;
}

/** The object under its bare name, and its number, if it is a numbered copy of a versioned resource. */
export function splitVersion(resource: Resource): { base: Resource; number: number } | undefined {
  const match = isVersioned(resource) && /^(.+)-ver-(\d{1,15})$/.exec(resource.metadata.name ?? "");
  return match ? { base: withMetadata(resource, { name: match[1] }), number: Number(match[2]) } : undefined;
}

/** The live copies of each versioned resource, by the key of its bare name, newest first. */
export function liveVersions(objects: Iterable<Resource>): Map<string, Version[]> {
  const versions = new Map<string, Version[]>();
  for (const live of objects) {
    const split = splitVersion(live);
    if (split && isOwned(live)) append(versions, keyOf(split.base), { number: split.number, live });
  }
  for (const list of versions.values()) list.sort((a, b) => b.number - a.number);
  return versions;
}

/** How many copies stay, counting the current one. */
export function versionsKept(manifest: Resource): number {
  const written = annotation(manifest, ANNOTATION.numVersions);
  if (written === undefined) return DEFAULT_VERSIONS_KEPT;
  if (/^\+?\d+$/.test(written) && Number(written) >= 1) return Number(written);
  throw new InputError(
    `Expected annotation '${ANNOTATION.numVersions}' on resource '${describe(manifest)}' to be an integer of at ` +
      `least 1, but was '${written}'`,
  );
}
