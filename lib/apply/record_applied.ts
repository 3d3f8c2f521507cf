import { messageOf } from "../base/errors.ts";
import type { Manifest } from "../resource/manifest.ts";
import { describe, refOf, type Resource } from "../resource/resource.ts";
import type { DiffContext } from "../diff/context.ts";
import { jsonPatch } from "../diff/edits.ts";
import type { Emit } from "../model/events.ts";
import { hashFor, sameHistory, withHistory } from "../prepare/history_annotations.ts";
import type { CallOptions, Cluster, ResourceType } from "../kube/cluster.ts";
import { isApiError } from "../kube/errors.ts";
import { persistently } from "../app/retry.ts";

export type HistoryScope = DiffContext & CallOptions & { cluster: Cluster; type: ResourceType; emit: Emit };

/**
 * Brings an object's `original`, hash and identity in line with what the server stored, if they are not. It changes
 * nothing else, and failing costs only a fuller comparison next time, so it is never more than a warning.
 */
export async function recordHistory(stored: Resource, manifest: Manifest, scope: HistoryScope): Promise<Resource> {
  const { cluster, type, signal } = scope;
  const recorded = { ...scope, hash: await hashFor(stored, manifest, scope) };
  if (sameHistory(stored, await withHistory(stored, manifest, recorded))) return stored;
  let tries = 0;
  try {
    return await persistently(async () => {
      const current = tries++ === 0 ? stored : await cluster.get(type, refOf(stored), { signal });
      if (!current || current.metadata.uid !== stored.metadata.uid) return stored;
      if (!sameHistory(current, stored)) return current;
      const body = await withHistory(current, manifest, recorded);
      if (tries !== 3) return await cluster.update(type, body, { signal });
      // A controller keeps winning the race, and a patch does not take part in it.
      return await cluster.patch(type, refOf(stored), { operations: jsonPatch(current, body, { guard: true }), signal })
        .catch(() => cluster.update(type, body, { signal }));
    }, signal);
  } catch (error) {
    signal?.throwIfAborted();
    const text = `Could not record the applied copy of ${describe(stored)}: ${messageOf(error)}`;
    if (!isApiError(error, 404)) scope.emit({ type: "warning", text });
    return stored;
  }
}
