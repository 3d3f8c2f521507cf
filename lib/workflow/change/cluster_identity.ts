// Checks that a saved plan is applied to the cluster that it was made for. The right to read a ConfigMap is enough.
import { describe, type ResourceRef } from "../../resource/resource.ts";
import type { AppRef } from "../../model/events.ts";
import type { ClusterMark } from "../../model/plan.ts";
import type { CallOptions, Cluster } from "../../kube/cluster.ts";
import { isApiError } from "../../kube/errors.ts";
import { CONFIG_MAP, NAMESPACE } from "../../kube/known_types.ts";
import { StalePlanError } from "../../app/errors.ts";

/** The object's UID; `null` if there is no such object, and undefined if the account may not know. */
function uidOf(cluster: Cluster, ref: ResourceRef, { signal }: CallOptions): Promise<string | null | undefined> {
  return cluster.get(ref.namespace ? CONFIG_MAP : NAMESPACE, ref, { metadataOnly: true, signal })
    .then((found) => found?.metadata.uid ?? null, (error) => {
      if (!isApiError(error, 403)) throw error;
      return undefined;
    });
}

export async function markCluster(cluster: Cluster, app: AppRef, options: CallOptions): Promise<ClusterMark> {
  const candidates = [
    { apiVersion: "v1", kind: "Namespace", namespace: "", name: "kube-system" },
    // Kubernetes puts this in every namespace.
    { apiVersion: "v1", kind: "ConfigMap", namespace: app.namespace, name: "kube-root-ca.crt" },
  ];
  const uids = await Promise.all(candidates.map((ref) => uidOf(cluster, ref, options)));
  return {
    server: cluster.server,
    witnesses: candidates.flatMap((ref, index) => uids[index] ? [{ ...ref, uid: uids[index] }] : []),
  };
}

/**
 * Compares the UIDs of the marked objects. A cluster can have several URLs, so the URL is compared only if none of
 * those objects can be read.
 */
export async function checkCluster(cluster: Cluster, mark: ClusterMark, options: CallOptions): Promise<void> {
  const uids = await Promise.all(mark.witnesses.map((ref) => uidOf(cluster, ref, options)));
  const index = uids.findIndex((uid) => uid !== undefined);
  if (index < 0 ? cluster.server === mark.server : uids[index] === mark.witnesses[index].uid) return;
  const evidence = index < 0 ? "" : `, where ${describe(mark.witnesses[index])} is not the same object`;
  throw new StalePlanError(
    `The plan was made for another cluster: '${mark.server}', not '${cluster.server}'${evidence}`,
  );
}
