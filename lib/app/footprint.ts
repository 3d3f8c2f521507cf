import { sortedUnique } from "../resource/collections.ts";
import { OURS } from "../resource/names.ts";
import { annotation } from "../resource/resource.ts";
import { CLUSTER_SCOPE } from "../plan/placement.ts";
import { type AppRecord, withRecordAnnotation } from "./record.ts";

/**
 * What the last change knew beyond kapp's record: every namespace that may hold an object of the app, so that an
 * account that cannot list across namespaces need not search; the saved plan that it applied; and a digest of
 * which manifests it had.
 */
export type Footprint = { namespaces: string[]; plan?: string; outline?: string };

type Stored = Footprint & { version: 1; /** The `startedAt` of the change that it was written with. */ change: string };

function stored(record: AppRecord): Stored | undefined {
  try {
    const value = JSON.parse(annotation(record.object, OURS.footprint) ?? "null");
    return value?.version === 1 && Array.isArray(value.namespaces) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Undefined if there is none, or if Carvel kapp has changed the app since it was written. */
export function currentFootprint(record: AppRecord): Footprint | undefined {
  const footprint = stored(record);
  return footprint?.change === record.spec.lastChange.startedAt ? footprint : undefined;
}

/** The namespaces in which the record says that the app has been. */
export function knownNamespaces(record: AppRecord): string[] {
  const names = [...record.spec.lastChange.namespaces ?? [], ...stored(record)?.namespaces ?? []];
  return sortedUnique(names.filter((name) => name !== CLUSTER_SCOPE));
}

export function withFootprint(record: AppRecord, footprint: Footprint | undefined): AppRecord {
  const value: Stored | undefined = footprint && { version: 1, change: record.spec.lastChange.startedAt, ...footprint };
  return withRecordAnnotation(record, OURS.footprint, value && JSON.stringify(value));
}
