// Where an account that cannot list across the cluster has to look.
import { inBackground, mapLimited } from "../base/concurrency.ts";
import { field, mapsField, textsField } from "../resource/fields.ts";
import { groupOf } from "../resource/resource.ts";
import type { CallOptions, Cluster, ResourceType } from "../kube/cluster.ts";
import { isApiError } from "../kube/errors.ts";
import { NAMESPACE } from "../kube/known_types.ts";

/** Each run has a `Cluster` of its own, so an answer lasts for one run. */
const probes = new WeakMap<Cluster, Promise<boolean>>();

/**
 * Whether the account is probably limited to some namespaces. This is asked alongside a command's first requests, so
 * that such an account does not waste a round trip on cluster-wide lists that would be refused.
 */
export function isConfined(cluster: Cluster): Promise<boolean> {
  if (!probes.has(cluster)) {
    const listing = cluster.list(NAMESPACE, { limit: 1, metadataOnly: true, optional: true });
    probes.set(cluster, listing.then(() => false, (error) => isApiError(error, 403)));
  }
  return probes.get(cluster)!;
}

export type Reach = (type: ResourceType) => Promise<string[]>;

/**
 * The namespaces beyond `known` in which the account may list a kind. It costs one rules review per namespace, on
 * first use, rather than one list per namespace and kind.
 */
export function furtherReach(cluster: Cluster, { known, signal }: CallOptions & { known: readonly string[] }): Reach {
  const survey = async (): Promise<{ namespace: string; allows: (type: ResourceType) => boolean }[]> => {
    if (await isConfined(cluster)) return [];
    const { items } = await cluster.list(NAMESPACE, { metadataOnly: true, signal });
    const others = items.map(({ metadata }) => metadata.name!).filter((name) => !known.includes(name));
    return mapLimited(others, 64, async (namespace) => {
      const question = { apiVersion: "authorization.k8s.io/v1", kind: "SelfSubjectRulesReview", metadata: {} };
      const { status } = await cluster.review({ ...question, spec: { namespace } }, { signal });
      const allows = (type: ResourceType): boolean =>
        field(status, "incomplete") === true || mapsField(status, "resourceRules").some((rule) => {
          const grants = (key: string, wanted: string): boolean =>
            textsField(rule, key).some((granted) => granted === "*" || granted === wanted);
          return grants("verbs", "list") && grants("apiGroups", groupOf(type.apiVersion)) &&
            grants("resources", type.plural);
        });
      return { namespace, allows };
    });
  };
  let surveyed: ReturnType<typeof survey> | undefined;
  return async (type) =>
    (await (surveyed ??= inBackground(survey()))).filter(({ allows }) => allows(type)).map(({ namespace }) =>
      namespace
    );
}
