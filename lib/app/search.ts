// Finds the objects that carry an app's label.
import { listSome, sortedUnique, uniqueBy } from "../base/collections.ts";
import { inBackground } from "../base/concurrency.ts";
import { groupKind, groupOf, keyOf, type Resource, type ResourceRef } from "../resource/resource.ts";
import type { Emit } from "../model/events.ts";
import { appliedVersion } from "../prepare/identity.ts";
import type { Cluster, Discovery, ResourceType } from "../kube/cluster.ts";
import type { App } from "./app.ts";
import { discoverFor } from "./broken_apis.ts";
import { currentFootprint, knownNamespaces } from "./footprint.ts";
import { Lister, type ListerOptions, type ListMemo, type Searched } from "./lister.ts";
import { furtherReach, isConfined, type Reach } from "./namespace_access.ts";
import { usedKinds, usedVersions } from "./record.ts";

/** Kinds that are numerous and never part of an app unless its manifests say so. */
const UNSEARCHED = ["/Event", "events.k8s.io/Event", "/ComponentStatus", "cilium.io/CiliumIdentity"];

export type SearchOptions = ListerOptions & {
  /** As `group/Kind`. Absent means every kind. */
  kinds?: readonly string[];
  /** The manifests. Their kinds and namespaces are searched too, and they are read in their own versions. */
  wanted?: readonly ResourceRef[];
  /** The default namespace of the run. */
  namespace?: string;
};

export type Found = {
  objects: Resource[];
  listedAt: Record<string, string>;
  /** Kinds that the app is known to use and that could not be listed everywhere that it has been. */
  unlisted: string[];
  searched: Searched[];
};

/** Tells the reader of a report that it lacks the objects of some of the app's kinds. */
export function warnUnlisted({ unlisted }: Found, emit: Emit): void {
  if (unlisted.length === 0) return;
  const kinds = listSome(unlisted.map((kind) => kind.split("/")[1]));
  emit({ type: "warning", text: `Could not list every ${kinds} of the app, so some may be missing here` });
}

/** One version of each kind that can be listed. */
export function listableTypes(discovery: Discovery): ResourceType[] {
  const working = discovery.types.filter((type) => !discovery.broken.includes(type.apiVersion));
  return uniqueBy(working.filter((type) => type.verbs.includes("list")), groupKind);
}

export function searchableTypes(discovery: Discovery): ResourceType[] {
  return listableTypes(discovery).filter((type) => !UNSEARCHED.includes(groupKind(type)));
}

type Search = { discovery: Discovery; lister: Lister; types: ResourceType[]; recorded: string[] };

async function prepareSearch(cluster: Cluster, app: App, options: SearchOptions): Promise<Search> {
  const { wanted = [], signal, emit } = options;
  const { record } = app;
  const recorded = record ? usedKinds(record.spec) ?? [] : [];
  const recordedVersions = record ? usedVersions(record.spec) : [];
  const apiVersions = new Set([...recordedVersions, ...wanted.map((ref) => ref.apiVersion)]);
  const ignoreFailing = options.search?.ignoreFailingApiServices ?? false;
  const [discovery, confined] = await Promise.all([
    discoverFor(cluster, { apiVersions, ignoreFailing, emit, signal }),
    isConfined(cluster),
  ]);

  const occupied = record ? knownNamespaces(record) : [];
  const named = [app.ref.namespace, options.namespace ?? "", ...wanted.map((ref) => ref.namespace)];
  const known = sortedUnique([...occupied, ...named].filter(Boolean));
  const exhaustive = options.search?.scopeToKnownNamespaces || (record && currentFootprint(record));
  const reach: Reach = exhaustive ? () => Promise.resolve([]) : furtherReach(cluster, { known, signal });
  const needed = new Set([...recorded, ...wanted.map(groupKind), ...options.kinds ?? []]);
  const hasKinds = record && usedKinds(record.spec) !== undefined;
  const uses = (type: ResourceType): boolean | undefined => {
    if (needed.has(groupKind(type))) return true;
    if (hasKinds) return false;
    // An old record has only API versions, and a `label:` app has nothing.
    return recordedVersions.includes(type.apiVersion) && type.verbs.includes("delete") ? true : undefined;
  };
  const lister = new Lister(cluster, { ...options, app, uses, known, occupied, reach, confined });

  const wantedTypes = uniqueBy(wanted, (ref) => `${ref.apiVersion} ${ref.kind}`)
    .flatMap((ref) => discovery.find(ref.apiVersion, ref.kind) ?? discovery.preferred(groupKind(ref)) ?? [])
    .filter((type) => type.verbs.includes("list") && !discovery.broken.includes(type.apiVersion));
  const covered = new Set(wantedTypes.map(groupKind));
  const asked = new Set(options.kinds ?? [...searchableTypes(discovery).map(groupKind), ...recorded]);
  const otherTypes = listableTypes(discovery).filter((type) =>
    asked.has(groupKind(type)) && !covered.has(groupKind(type))
  );
  return { discovery, lister, types: [...wantedTypes, ...otherTypes], recorded };
}

/** Starts a search's list requests without waiting. Pass the result to `findObjects` as `memo` to reuse them. */
export async function listAhead(cluster: Cluster, app: App, options: SearchOptions): Promise<ListMemo> {
  const memo: ListMemo = new Map();
  const { lister, types } = await prepareSearch(cluster, app, { ...options, memo });
  inBackground(lister.listAll(types));
  return memo;
}

/** A list that fails is never taken for an empty one: it throws, or its kind is reported as `unlisted`. */
export async function findObjects(cluster: Cluster, app: App, options: SearchOptions): Promise<Found> {
  const { wanted = [] } = options;
  const { discovery, lister, types, recorded } = await prepareSearch(cluster, app, options);
  const copies = await lister.listAll(types);

  // An object is read in its manifest's version, else in the one in which it was applied.
  const manifestVersions = new Map(wanted.map((ref) => [keyOf(ref), ref.apiVersion]));
  const versionOf = (object: Resource): string =>
    manifestVersions.get(keyOf(object)) ?? appliedVersion(object) ?? object.apiVersion;
  const elsewhere = copies.filter((object) => versionOf(object) !== object.apiVersion)
    .flatMap((object) => discovery.find(versionOf(object), object.kind) ?? []);
  copies.push(...await lister.listAll(elsewhere.filter((type) => !discovery.broken.includes(type.apiVersion))));

  // One object can be listed in several versions, and under several groups.
  const rank = (object: Resource): number =>
    (versionOf(object) === object.apiVersion ? 0 : 1) +
    (manifestVersions.has(keyOf(object)) || appliedVersion(object) ? 0 : 2);
  const objects = [...Map.groupBy(copies, (object) => object.metadata.uid ?? keyOf(object)).values()]
    .map((same) => same.reduce((best, other) => rank(other) < rank(best) ? other : best));

  const listed = new Set(lister.searched.map(({ type }) => groupKind(type)));
  const down = recorded.filter((kind) =>
    !listed.has(kind) && discovery.broken.some((version) => kind.startsWith(`${groupOf(version)}/`))
  );
  const unlisted = sortedUnique([...recorded.filter((kind) => lister.failed.has(kind)), ...down]);
  return { objects, listedAt: lister.listedAt, unlisted, searched: lister.searched };
}
