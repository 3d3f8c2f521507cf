import { cached } from "../base/collections.ts";
import { inBackground } from "../base/concurrency.ts";
import { inContext, messageOf } from "../base/errors.ts";
import { groupKind, type Resource } from "../resource/resource.ts";
import { parseSelector, selects } from "../resource/selector.ts";
import type { Emit } from "../model/events.ts";
import type { Settings } from "../model/settings.ts";
import { isBuiltIn } from "../kube/api/aggregation.ts";
import type { CallOptions, Cluster, Listing, ResourceType } from "../kube/cluster.ts";
import { isApiError } from "../kube/errors.ts";
import { UnansweredError } from "../kube/transport/requester.ts";
import type { App } from "./app.ts";
import { unavailableError, warnUnavailable } from "./broken_apis.ts";
import {
  describeListing,
  ignoredKindWarning,
  isAboutKind,
  isNoSuchList,
  storesNothing,
  wasRemoved,
} from "./failed_list.ts";
import type { Reach } from "./namespace_access.ts";
import { onlySlowListsLeft } from "./slow_lists.ts";

/** List requests that were started early, keyed by their parameters. */
export type ListMemo = Map<string, Promise<Listing | undefined>>;

/** A kind that was listed, with the namespaces if it could not be listed across the cluster. */
export type Searched = { type: ResourceType; namespaces?: string[] };

export type ListerOptions = CallOptions & {
  search?: Settings["search"];
  emit: Emit;
  /** Whether whole objects of a kind are needed. Otherwise only metadata is fetched. */
  bodies: (type: ResourceType) => boolean;
  memo?: ListMemo;
};

type Scope = ListerOptions & {
  app: App;
  /** Whether the app uses a kind. Undefined where nothing records that. */
  uses: (type: ResourceType) => boolean | undefined;
  /**
   * The namespaces to try if a kind cannot be listed cluster-wide. `occupied` are those that the app is known to use.
   */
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
  /** Aborts the lists of custom kinds that the app does not use. */
  #impatience = new AbortController();

  constructor(readonly cluster: Cluster, readonly scope: Scope) {}

  async listAll(types: readonly ResourceType[]): Promise<Resource[]> {
    const fresh = types.filter(({ apiVersion, kind }) =>
      !this.#done.has(`${apiVersion} ${kind}`) && this.#done.add(`${apiVersion} ${kind}`)
    );
    const selector = parseSelector(this.scope.app.selector);
    const impatience = this.#impatience = new AbortController();
    const pending = { all: fresh.length, needed: fresh.filter((type) => !this.#isDispensable(type)).length };
    const over = new AbortController();
    const giveUp = () => impatience.abort(new UnansweredError("it gave no list in time, although other kinds did"));
    inBackground(onlySlowListsLeft(this.cluster, pending, over.signal).then(giveUp));
    const lists = await Promise.all(
      fresh.map((type) =>
        this.#list(type).catch((error) => this.#excuse(type, error)).finally(() => {
          pending.all--;
          if (!this.#isDispensable(type)) pending.needed--;
        })
      ),
    ).finally(() => over.abort());
    // Some aggregated servers ignore the selector.
    return lists.flat().filter((object) => selects(selector, object.metadata.labels));
  }

  /** Whether it is a custom kind that the app's record shows it not to use. */
  #isDispensable(type: ResourceType): boolean {
    return !isBuiltIn(type) && this.scope.uses(type) === false;
  }

  async #list(type: ResourceType): Promise<Resource[]> {
    const { known, occupied, reach, confined, search } = this.scope;
    const onlyKnown = search?.scopeToKnownNamespaces;
    const inKnown = (): Promise<(Listing | undefined)[]> => Promise.all(known.map((name) => this.#listIn(type, name)));
    const early = type.namespaced && (confined || onlyKnown) ? inBackground(inKnown()) : undefined;
    const everywhere = type.namespaced && onlyKnown ? undefined : await this.#listIn(type, undefined);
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
    const { app, bodies, signal: interrupt, memo = new Map() } = this.scope;
    const signal = this.#isDispensable(type)
      ? AbortSignal.any([this.#impatience.signal, ...interrupt ? [interrupt] : []])
      : interrupt;
    const query = {
      namespace,
      labelSelector: app.selector,
      metadataOnly: !bodies(type),
      optional: !isBuiltIn(type) && !this.scope.uses(type),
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

  #note(place: Searched, listings: Listing[]): Resource[] {
    const [oldest] = listings.map((listing) => listing.resourceVersion).sort((a, b) => Number(a) - Number(b));
    if (oldest) this.listedAt[groupKind(place.type)] ??= oldest;
    if (listings.length > 0) this.searched.push(place);
    return listings.flatMap((listing) => listing.items);
  }

  /** Handles a failed list. Throws if the app needs the kind; otherwise it counts as empty, or is noted in `failed`. */
  async #excuse(type: ResourceType, error: unknown): Promise<Resource[]> {
    const { search, emit, signal, uses } = this.scope;
    signal?.throwIfAborted();
    if (!isAboutKind(error, type)) throw inContext(describeListing(type), error);
    const used = uses(type);
    if (isNoSuchList(error)) {
      if (used === false || await wasRemoved(this.cluster, type, { signal })) return [];
      this.failed.add(groupKind(type));
      emit({ type: "warning", text: `${describeListing(type)} failed: ${messageOf(error)}` });
      return [];
    }
    if (!used && storesNothing(error, type)) return [];
    const unavailable = isApiError(error, 503);
    // If the record does not list the app's kinds, the app is assumed to use every built-in kind.
    if ((used ?? isBuiltIn(type)) && !(search?.ignoreFailingApiServices && unavailable)) {
      if (unavailable && !isBuiltIn(type)) throw await unavailableError(this.cluster, type.apiVersion, { signal });
      throw inContext(describeListing(type), error);
    }
    this.failed.add(groupKind(type));
    if (unavailable) warnUnavailable([type.apiVersion], emit);
    else emit({ type: "warning", text: ignoredKindWarning(error, type) });
    return [];
  }
}
