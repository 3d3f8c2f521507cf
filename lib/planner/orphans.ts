// Parses and checks `--orphan KIND/NAME`, which releases an object from the app without deleting it.
import { InputError } from "../base/errors.ts";
import { LABEL } from "../resource/names.ts";
import { groupOf, type Resource } from "../resource/resource.ts";
import { splitVersion } from "../prepare/versions.ts";
import type { CallOptions, Cluster, Discovery } from "../kube/cluster.ts";
import { listableTypes } from "../app/search.ts";

export type OrphanName = { written: string; kinds: Set<string>; name: string };

/** The kind may be written in any case, as its plural, and with its group after a dot. */
export function parseOrphans(written: readonly string[], discovery: Discovery): OrphanName[] {
  return written.map((text) => {
    const [kind, name, ...rest] = text.split("/");
    if (!kind || !name || rest.length > 0) {
      throw new InputError(`Expected --orphan '${text}' to be in 'KIND/NAME' format`);
    }
    const types = discovery.types.filter((type) =>
      [type.kind.toLowerCase(), type.plural].flatMap((word) => [word, `${word}.${groupOf(type.apiVersion)}`])
        .includes(kind.toLowerCase())
    );
    return { written: text, kinds: new Set(types.map((type) => `${type.apiVersion} ${type.kind}`)), name };
  });
}

/** A versioned resource's name without `-ver-N` matches all its copies. */
export function isNamed(resource: Resource, { kinds, name }: OrphanName): boolean {
  return kinds.has(`${resource.apiVersion} ${resource.kind}`) &&
    (resource.metadata.name === name || splitVersion(resource)?.base.metadata.name === name);
}

/** Each name must match an object of the app, or one already orphaned. A typo would let the real object be pruned. */
export async function checkOrphans(
  cluster: Cluster,
  orphans: readonly OrphanName[],
  { objects, namespaces, signal }: CallOptions & { objects: readonly Resource[]; namespaces: readonly string[] },
): Promise<void> {
  const discovery = await cluster.discover({ signal });
  for (const orphan of orphans.filter((orphan) => !objects.some((live) => isNamed(live, orphan)))) {
    const types = listableTypes(discovery).filter((type) => orphan.kinds.has(`${type.apiVersion} ${type.kind}`));
    const lists = await Promise.all(
      types.flatMap((type) =>
        (type.namespaced ? namespaces : [""]).map((namespace) =>
          cluster.list(type, { namespace, labelSelector: LABEL.orphaned, metadataOnly: true, signal })
        )
      ),
    );
    if (lists.some(({ items }) => items.some((released) => isNamed(released, orphan)))) continue;
    throw new InputError(`Expected --orphan '${orphan.written}' to name a resource of the app, but none matches`);
  }
}
