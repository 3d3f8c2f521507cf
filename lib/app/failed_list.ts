// Interprets the failure of one of the many list requests that a search for an app's objects sends.
import { pause } from "../base/concurrency.ts";
import { messageOf } from "../base/errors.ts";
import { groupKind } from "../resource/resource.ts";
import { isBuiltIn } from "../kube/api/aggregation.ts";
import type { CallOptions, Cluster, ResourceType } from "../kube/cluster.ts";
import { isApiError } from "../kube/errors.ts";
import { UnansweredError } from "../kube/transport/requester.ts";
import { OddAnswerError } from "../kube/transport/status.ts";

/** The pauses before each look at discovery, which lags a moment behind the removal of a kind. */
const REMOVAL_PATIENCE = [0, 250, 750];

/**
 * A separate discovery cache for `wasRemoved`, so that its calls share requests and leave the run's own cache alone.
 */
const secondViews = new WeakMap<Cluster, Cluster>();

/**
 * Whether the failure may concern this kind alone. An interrupt does not, nor kapp's closing of the connection, nor an
 * API server that cannot be reached or refuses the credentials.
 */
export function isAboutKind(error: unknown, type: ResourceType): boolean {
  if (isApiError(error)) return error.code !== 401 || !isBuiltIn(type);
  return error instanceof OddAnswerError || error instanceof UnansweredError;
}

/** Whether the server says that there is no such list, as it does for a kind that has just been removed. */
export function isNoSuchList(error: unknown): boolean {
  return isApiError(error, 404) || isApiError(error, 405);
}

/**
 * Whether the kind is only a request and stores no objects, so that an odd answer needs no warning. OpenShift answers a
 * list of `projectrequests` with a Status.
 */
export function storesNothing(error: unknown, type: ResourceType): boolean {
  return error instanceof OddAnswerError && !type.verbs.includes("delete");
}

/** Whether the kind has gone since discovery, and its objects with it. */
export async function wasRemoved(cluster: Cluster, type: ResourceType, { signal }: CallOptions): Promise<boolean> {
  if (!secondViews.has(cluster)) secondViews.set(cluster, cluster.fresh());
  for (const delay of REMOVAL_PATIENCE) {
    await pause(delay, signal);
    const discovery = await secondViews.get(cluster)!.discover({ signal, refresh: true });
    if (!discovery.preferred(groupKind(type)) && !discovery.broken.includes(type.apiVersion)) return true;
  }
  return false;
}

export function describeListing({ plural, apiVersion }: ResourceType): string {
  return `Listing ${plural} (${apiVersion})`;
}

export function ignoredKindWarning(error: unknown, type: ResourceType): string {
  return `${describeListing(type)} failed, so that kind is ignored: ${messageOf(error)}`;
}
