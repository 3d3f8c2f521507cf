// Finds the objects that carry an app's label.
import { sortedUnique, uniqueBy } from "../resource/collections.ts";
import { inBackground } from "../resource/concurrency.ts";
import { inContext, messageOf } from "../resource/errors.ts";
import { groupKind, groupOf, keyOf, type Resource, type ResourceRef } from "../resource/resource.ts";
import { parseSelector, selects } from "../resource/selector.ts";
import { isCustomResource } from "../rules/matchers.ts";
import type { Emit } from "../plan/events.ts";
import { appliedVersion } from "../plan/identity.ts";
import type { SearchSettings } from "../plan/settings.ts";
import type { CallOptions, Cluster, Discovery, Listing, ResourceType } from "../kube/cluster.ts";
import { isApiError } from "../kube/errors.ts";
import type { App } from "./app.ts";
import { discoverFor, unavailableError, warnUnavailable } from "./broken_apis.ts";
import { currentFootprint, knownNamespaces } from "./footprint.ts";
import { furtherReach, isConfined, type Reach } from "./reach.ts";
import { usedKinds, usedVersions } from "./record.ts";

/** Kinds that are numerous and never part of an app unless its manifests say so. */
const UNSEARCHED = ["/Event", "events.k8s.io/Event", "/ComponentStatus", "cilium.io/CiliumIdentity"];

export type SearchOptions = CallOptions & Partial<SearchSettings> & {
  emit: Emit;
  /** As `group/Kind`. Absent means every kind. */
  kinds?: readonly string[];
  /** The manifests. Their kinds and namespaces are searched too, and they are read in their own versions. */
  wanted?: readonly ResourceRef[];
  /** The default namespace of the run. */
  namespace?: string;
  /** Whether whole objects of a kind are needed. Otherwise only metadata is fetched. */
  bodies: (type: ResourceType) => boolean;
};

export type Found = {
  objects: Resource[];
  listedAt: Record<string, string>;
  /** Kinds that the app is known to use and that could not be listed everywhere that it has been. */
  unlisted: string[];
  /** Each kind that was listed, with the namespaces if it could not be listed across the cluster. */
  searched: { type: ResourceType; namespaces?: string[] }[];
};

/** One version of each kind that can be listed. */
export function listableTypes(discovery: Discovery): ResourceType[] {
  const working = discovery.types.filter((type) => !discovery.broken.includes(type.apiVersion));
  return uniqueBy(working.filter((type) => type.verbs.includes("list")), groupKind);
}

export function searchableTypes(discovery: Discovery): ResourceType[] {
  return listableTypes(discovery).filter((type) => !UNSEARCHED.includes(groupKind(type)));
}

/** A list that fails is never taken for an empty one: it throws, or its kind is reported as `unlisted`. */
export async function findObjects(cluster: Cluster, app: App, options: SearchOptions): Promise<Found> {
  const { wanted = [], signal, emit } = options;
  const { record } = app;
  const recorded = record ? usedKinds(record.spec) ?? [] : [];
  const apiVersions = new Set([...record ? usedVersions(record.spec) : [], ...wanted.map((ref) => ref.apiVersion)]);
  const ignoreFailing = options.ignoreFailingApiServices ?? false;
  const [discovery, confined] = await Promise.all([
    discoverFor(cluster, { apiVersions, ignoreFailing, emit, signal }),
    isConfined(cluster),
  ]);

  const occupied = record ? knownNamespaces(record) : [];
  const named = [app.ref.namespace, options.namespace ?? "", ...wanted.map((ref) => ref.namespace)];
  const known = sortedUnique([...occupied, ...named].filter(Boolean));
  const exhaustive = options.scopeToKnownNamespaces || (record && currentFootprint(record));
  const reach: Reach = exhaustive ? () => Promise.resolve([]) : furtherReach(cluster, { known, signal });
  const lister = new Lister(cluster, { ...options, app, apiVersions, known, occupied, reach, confined });

  const wantedTypes = uniqueBy(wanted, (ref) => `${ref.apiVersion} ${ref.kind}`)
    .flatMap((ref) => discovery.find(ref.apiVersion, ref.kind) ?? discovery.preferred(groupKind(ref)) ?? [])
    .filter((type) => type.verbs.includes("list") && !discovery.broken.includes(type.apiVersion));
  const covered = new Set(wantedTypes.map(groupKind));
  const asked = new Set(options.kinds ?? [...searchableTypes(discovery).map(groupKind), ...recorded]);
  const otherTypes = listableTypes(discovery).filter((type) =>
    asked.has(groupKind(type)) && !covered.has(groupKind(type))
  );
  const copies = await lister.listAll([...wantedTypes, ...otherTypes]);

  // An object is read in its manifest's version, else in the one in which it was applied.
  const manifestVersions = new Map(wanted.map((ref) => [keyOf(ref), ref.apiVersion]));
  const versionOf = (object: Resource): string =>
    manifestVersions.get(keyOf(object)) ?? appliedVersion(object) ?? object.apiVersion;
  const elsewhere = copies.filter((object) => versionOf(object) !== object.apiVersion)
    .flatMap((object) => discovery.find(versionOf(object), object.kind) ?? []);
  copies.push(...await lister.listAll(elsewhere.filter((type) => !discovery.broken.includes(type.apiVersion))));

  const rightVersion = copies.filter((object) => versionOf(object) === object.apiVersion);
  const byKey = uniqueBy([...rightVersion, ...copies], (object) => keyOf(object));
  const applied = byKey.filter((object) => manifestVersions.has(keyOf(object)) || appliedVersion(object));
  const objects = uniqueBy([...applied, ...byKey], (object) => object.metadata.uid ?? keyOf(object));

  const down = recorded.filter((kind) =>
    discovery.broken.some((version) => version.split("/")[0] === kind.split("/")[0])
  );
  const unlisted = sortedUnique([...recorded.filter((kind) => lister.failed.has(kind)), ...down]);
  return { objects, listedAt: lister.listedAt, unlisted, searched: lister.searched };
}

type Scope = SearchOptions & {
  app: App;
  /** The API versions whose failure is the app's failure. */
  apiVersions: ReadonlySet<string>;
  /** Where to look if a kind cannot be listed across the cluster, and of those, where the app is known to be. */
  known: string[];
  occupied: string[];
  reach: Reach;
  confined: boolean;
};

class Lister {
  readonly listedAt: Record<string, string> = {};
  readonly searched: Found["searched"] = [];
  readonly failed = new Set<string>();
  readonly #done = new Set<string>();

  constructor(readonly cluster: Cluster, readonly scope: Scope) {}

  async listAll(types: readonly ResourceType[]): Promise<Resource[]> {
    const fresh = types.filter(({ apiVersion, kind }) =>
      !this.#done.has(`${apiVersion} ${kind}`) && this.#done.add(`${apiVersion} ${kind}`)
    );
    const selector = parseSelector(this.scope.app.selector);
    const lists = await Promise.all(fresh.map((type) => this.#list(type).catch((error) => this.#excuse(type, error))));
    // Some aggregated servers ignore the selector.
    return lists.flat().filter((object) => selects(selector, object.metadata.labels));
  }

  async #list(type: ResourceType): Promise<Resource[]> {
    const { known, occupied, reach, confined, scopeToKnownNamespaces } = this.scope;
    const inKnown = (): Promise<(Listing | undefined)[]> => Promise.all(known.map((name) => this.#listIn(type, name)));
    const early = type.namespaced && (confined || scopeToKnownNamespaces) ? inBackground(inKnown()) : undefined;
    const everywhere = type.namespaced && scopeToKnownNamespaces ? undefined : await this.#listIn(type, undefined);
    if (everywhere) return this.#note({ type }, [everywhere]);
    if (!type.namespaced) {
      this.failed.add(groupKind(type));
      return [];
    }
    const further = await reach(type);
    const namespaces = [...known, ...further];
    const listings = [
      ...await (early ?? inKnown()),
      ...await Promise.all(further.map((name) => this.#listIn(type, name))),
    ];
    if (namespaces.some((name, index) => !listings[index] && occupied.includes(name))) this.failed.add(groupKind(type));
    const allowed = namespaces.filter((_, index) => listings[index]);
    return this.#note({ type, namespaces: allowed }, listings.filter((listing) => listing !== undefined));
  }

  /** Undefined if the account may not list there. */
  #listIn(type: ResourceType, namespace: string | undefined): Promise<Listing | undefined> {
    const { app, bodies, signal } = this.scope;
    const optional = this.#isOptional(type);
    return this.cluster.list(type, {
      namespace,
      labelSelector: app.selector,
      metadataOnly: !bodies(type),
      optional,
      signal,
    })
      .catch((error) => {
        if (isApiError(error, 403)) return undefined;
        throw error;
      });
  }

  /** Whether the app can do without a kind. The API server's own kinds fail only when it does, which is ridden out. */
  #isOptional(type: ResourceType): boolean {
    const aggregated = isCustomResource(type) || groupOf(type.apiVersion).endsWith("metrics.k8s.io");
    return aggregated && !this.scope.apiVersions.has(type.apiVersion);
  }

  #note(place: Found["searched"][number], listings: Listing[]): Resource[] {
    const [oldest] = listings.map((listing) => listing.resourceVersion).sort((a, b) => Number(a) - Number(b));
    if (oldest) this.listedAt[groupKind(place.type)] ??= oldest;
    if (listings.length > 0) this.searched.push(place);
    return listings.flatMap((listing) => listing.items);
  }

  async #excuse(type: ResourceType, error: unknown): Promise<Resource[]> {
    const { ignoreFailingApiServices, emit, signal } = this.scope;
    const context = `Listing ${type.plural} (${type.apiVersion})`;
    if (!isApiError(error) || error.code === 401) throw inContext(context, error);
    // The kind has been removed since discovery, and its objects with it.
    if (error.code === 404 || error.code === 405) return [];
    if (!this.#isOptional(type) && !(ignoreFailingApiServices && error.code === 503)) {
      if (error.code === 503 && isCustomResource(type)) {
        throw await unavailableError(this.cluster, type.apiVersion, { signal });
      }
      throw inContext(context, error);
    }
    this.failed.add(groupKind(type));
    if (error.code === 503) warnUnavailable([type.apiVersion], emit);
    else emit({ type: "warning", text: `${context} failed, so that kind is ignored: ${messageOf(error)}` });
    return [];
  }
}
