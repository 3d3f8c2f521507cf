// When to stop waiting for the lists of kinds that an app does not use.
import { pause } from "../base/concurrency.ts";
import type { Cluster } from "../kube/cluster.ts";
import { isApiError } from "../kube/errors.ts";
import { NAMESPACE } from "../kube/known_types.ts";

const CHECK_INTERVAL = 2000;
const GOOD_CHECKS = 4;
const PROMPT_ANSWER = 1000;

/** How many of a search's lists are under way, and how many of those it cannot do without. */
export type Pending = { all: number; needed: number };

/**
 * Resolves once only lists of unused kinds are left, and none has ended for some seconds although the server answered a
 * test list promptly. An outage or general throttling delays the test list too, so then the wait goes on.
 */
export async function onlySlowListsLeft(cluster: Cluster, pending: Pending, signal: AbortSignal): Promise<void> {
  for (let good = 0; good < GOOD_CHECKS;) {
    const before = pending.all;
    await pause(CHECK_INTERVAL, signal);
    const stuck = pending.needed === 0 && (good === 0 || pending.all === before);
    good = stuck && await answersPromptly(cluster, signal) ? good + 1 : 0;
  }
}

function answersPromptly(cluster: Cluster, stop: AbortSignal): Promise<boolean> {
  const signal = AbortSignal.any([stop, AbortSignal.timeout(PROMPT_ANSWER)]);
  return cluster.list(NAMESPACE, { limit: 1, metadataOnly: true, optional: true, signal })
    .then(() => true, (error) => isApiError(error, 403));
}
