import { cached } from "../resource/collections.ts";
import { inBackground } from "../resource/concurrency.ts";
import { inContext, messageOf } from "../resource/errors.ts";
import { groupKind, groupOf, type Resource } from "../resource/resource.ts";
import { parseSelector, selects } from "../resource/selector.ts";
import { isCustomResource } from "../rules/matchers.ts";
import type { Emit } from "../plan/events.ts";
import type { SearchSettings } from "../plan/settings.ts";
import type { CallOptions, Cluster, Listing, ResourceType } from "../kube/cluster.ts";
import { isApiError } from "../kube/errors.ts";
import type { App } from "./app.ts";
import { unavailableError, warnUnavailable } from "./broken_apis.ts";
import type { Reach } from "./reach.ts";

/** Lists that were asked for ahead of need, by all that identifies them. */
export type ListMemo = Map<string, Promise<Listing | undefined>>;

/** A kind that was listed, with the namespaces if it could not be listed across the cluster. */
export type Searched = { type: ResourceType; namespaces?: string[] };

export type ListerOptions = CallOptions & Partial<SearchSettings> & {
  emit: Emit;
  /** Whether whole objects of a kind are needed. Otherwise only metadata is fetched. */
  bodies: (type: ResourceType) => boolean;
  memo?: ListMemo;
};

type Scope = ListerOptions & {
  app: App;
  /** The API versions whose failure is the app's failure. */
  apiVersions: ReadonlySet<string>;
  /** Where to look if a kind cannot be listed across the cluster, and of those, where the app is known to be. */
  known: string[];
  occupied: string[];
  reach: Reach;
  confined: boolean;
};

/** Lists kinds by an app's selector, wherever the account may, and notes what it could and could not see. */
export class Lister {
  readonly listedAt: Record<string, string> = {};
  readonly searched: Searched[] = [];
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
    const { app, bodies, signal, memo = new Map() } = this.scope;
    const query = {
      namespace,
      labelSelector: app.selector,
      metadataOnly: !bodies(type),
      optional: this.#isOptional(type),
    };
    return cached(
      memo,
      JSON.stringify([type.apiVersion, type.kind, query]),
      () =>
        this.cluster.list(type, { ...query, signal }).catch((error) => {
          if (isApiError(error, 403)) return undefined;
          throw error;
        }),
    );
  }

  /** Whether the app can do without a kind. The API server's own kinds fail only when it does, which is ridden out. */
  #isOptional(type: ResourceType): boolean {
    const aggregated = isCustomResource(type) || groupOf(type.apiVersion).endsWith("metrics.k8s.io");
    return aggregated && !this.scope.apiVersions.has(type.apiVersion);
  }

  #note(place: Searched, listings: Listing[]): Resource[] {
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
