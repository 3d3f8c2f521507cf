import { cached } from "../base/collections.ts";
import { groupKind, type OwnerReference, type Resource } from "../resource/resource.ts";
import { KIND } from "../model/kinds.ts";
import type { CallOptions, Cluster } from "../kube/cluster.ts";
import { isApiError } from "../kube/errors.ts";

const LONGEST_CHAIN = 8;

export type Deletion = CallOptions & { deleted: readonly Resource[]; known: readonly Resource[] };

/**
 * Returns a function that says whether the cluster will remove an object by itself once `deleted` are gone, because all
 * its owners or its namespace are deleted. An object that merely carries a copy of the app's label stays.
 */
export function removedWith(
  cluster: Cluster,
  { deleted, known, signal }: Deletion,
): (object: Resource) => Promise<boolean> {
  const deletedIds = new Set(deleted.map(({ metadata }) => metadata.uid));
  const ofKind = (kind: string): Resource[] => deleted.filter((object) => groupKind(object) === kind);
  const namespaces = new Set(ofKind(KIND.namespace).map(({ metadata }) => metadata.name));
  const services = new Set(ofKind(KIND.service).map(({ metadata }) => `${metadata.namespace}/${metadata.name}`));
  const byId = new Map(known.map((object) => [object.metadata.uid, object]));
  const verdicts = new Map<string, Promise<boolean>>();

  const ownerGoes = async (owner: OwnerReference, namespace: string | undefined, depth: number): Promise<boolean> => {
    if (deletedIds.has(owner.uid)) return true;
    if (byId.has(owner.uid)) return goes(byId.get(owner.uid)!, depth);
    const type = (await cluster.discover({ signal })).preferred(groupKind(owner));
    if (!type) return false;
    try {
      const name = { namespace: type.namespaced ? namespace : undefined, name: owner.name };
      const found = await cluster.get(type, name, { metadataOnly: true, signal });
      return found?.metadata.uid !== owner.uid || await goes(found, depth);
    } catch (error) {
      if (isApiError(error)) return false;
      throw error;
    }
  };

  const goes = async (object: Resource, depth: number): Promise<boolean> => {
    const { namespace, name, ownerReferences = [] } = object.metadata;
    if (namespace && namespaces.has(namespace)) return true;
    if (groupKind(object) === KIND.endpoints && services.has(`${namespace}/${name}`)) return true;
    if (ownerReferences.length === 0 || depth === LONGEST_CHAIN) return false;
    const owners = ownerReferences.map((owner) =>
      cached(verdicts, `${depth} ${owner.uid}`, () => ownerGoes(owner, namespace, depth + 1))
    );
    return (await Promise.all(owners)).every(Boolean);
  };
  return (object) => goes(object, 0);
}
