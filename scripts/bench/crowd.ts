/** Fills a cluster with things that should not slow a deploy. */
import { collectionPath, inParallel, listObjects } from "../harness/objects.ts";
import type { AdminApi } from "../sandbox/admin_api.ts";

const REPLICA_SET = { apiVersion: "apps/v1", kind: "ReplicaSet" };

function repeat(count: number, each: (index: number) => Promise<unknown>): Promise<void> {
  return inParallel(Array(count).keys(), { limit: 16, each });
}

/** Adds what that many past rollouts would have left: empty copies of the namespace's ReplicaSets, owners and all. */
export async function addOldReplicaSets(
  api: AdminApi,
  { namespace, count }: { namespace: string; count: number },
): Promise<void> {
  const current = await listObjects(api, { kinds: [REPLICA_SET], namespace });
  await repeat(count, (index) => {
    const { metadata: { name, labels, annotations, ownerReferences }, spec } = structuredClone(
      current[index % current.length],
    );
    const hash = crypto.randomUUID().slice(0, 8);
    for (const map of [labels, spec.selector.matchLabels, spec.template.metadata.labels]) {
      map["pod-template-hash"] = hash;
    }
    spec.template.spec.containers[0].image = `example.com/shop:${hash}`;
    delete annotations["deployment.kubernetes.io/revision"];
    const metadata = { name: `${name}-${hash}`, labels, annotations, ownerReferences };
    return api.create(collectionPath(REPLICA_SET, namespace), { metadata, spec: { ...spec, replicas: 0 } });
  });
}

/** Ten kinds to a group, as operators tend to have them. */
export function addDefinitions(api: AdminApi, count: number): Promise<void> {
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return repeat(count, (index) => {
    const [group, plural] = [`operator-${Math.floor(index / 10)}.example.com`, `widget${index}s`];
    return api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", {
      metadata: { name: `${plural}.${group}` },
      spec: {
        group,
        scope: "Namespaced",
        names: { plural, kind: `Widget${index}` },
        versions: [{ name: "v1", served: true, storage: true, schema }],
      },
    });
  });
}

export function addNamespaces(api: AdminApi, count: number): Promise<void> {
  return repeat(count, (index) => api.create("/api/v1/namespaces", { metadata: { name: `team-${index}` } }));
}
