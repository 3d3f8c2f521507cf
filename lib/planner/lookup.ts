// Reads objects by name.
import { limiter } from "../base/concurrency.ts";
import { inContext } from "../base/errors.ts";
import { describe, groupKind, type Resource, type ResourceRef } from "../resource/resource.ts";
import type { CallOptions, Cluster, Discovery, ResourceType } from "../kube/cluster.ts";
import { isApiError } from "../kube/errors.ts";

/** From this many names of one kind and namespace, one list tells which exist more cheaply than asking for each. */
const WORTH_A_LIST = 4;
const PAGE = 500;

/** The type to read an object by: its own version, or while that is not served yet, any other. */
export function readableType(discovery: Discovery, ref: ResourceRef): ResourceType | undefined {
  return discovery.find(ref.apiVersion, ref.kind) ?? discovery.preferred(groupKind(ref));
}

export type LookupOptions = CallOptions & {
  concurrency: number;
  /** Most of them are expected to exist. */
  likely?: boolean;
  /** Gets those that the account may not read. Without it, that is an error. */
  onForbidden?: (ref: ResourceRef) => void;
};

/** Those of the named objects that exist. An unknown kind has none. */
export async function lookUp(
  cluster: Cluster,
  refs: readonly ResourceRef[],
  options: LookupOptions,
): Promise<Resource[]> {
  const { signal, onForbidden } = options;
  const discovery = await cluster.discover({ signal });
  const limit = limiter(options.concurrency);

  const get = (type: ResourceType, ref: ResourceRef): Promise<Resource | undefined> =>
    limit(() => cluster.get(type, ref, { signal })).catch((error) => {
      if (!onForbidden || !isApiError(error, 403)) throw inContext(`Getting resource ${describe(ref)}`, error);
      return void onForbidden(ref);
    });

  const present = async (type: ResourceType, group: ResourceRef[]): Promise<ResourceRef[]> => {
    if (options.likely || group.length < WORTH_A_LIST || !type.verbs.includes("list")) return group;
    const query = { namespace: group[0].namespace, metadataOnly: true, limit: PAGE + group.length, signal };
    const listing = await limit(() => cluster.list(type, query)).catch((error) => {
      if (!isApiError(error, 403)) throw inContext(`Listing ${type.plural} (${type.apiVersion})`, error);
    });
    if (!listing || listing.more) return group;
    const names = new Set(listing.items.map(({ metadata }) => metadata.name));
    return group.filter(({ name }) => names.has(name));
  };

  const named = refs.filter(({ name }) => !name.endsWith("*"));
  const groups = Map.groupBy(named, (ref) => `${ref.apiVersion} ${ref.kind} ${ref.namespace}`);
  const found = await Promise.all([...groups.values()].map(async (group) => {
    const type = readableType(discovery, group[0]);
    if (!type?.verbs.includes("get") || discovery.broken.includes(type.apiVersion)) return [];
    return await Promise.all((await present(type, group)).map((ref) => get(type, ref)));
  }));
  return found.flat().filter((object) => object !== undefined);
}
