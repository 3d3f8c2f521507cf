// What else the deletion of a Namespace or a CustomResourceDefinition would take with it.
import { listSome, sortedUnique } from "../resource/collections.ts";
import { dashList } from "../resource/errors.ts";
import { textField } from "../resource/fields.ts";
import { LABEL, OURS } from "../resource/names.ts";
import { describe, groupKind, keyOf, type Resource, type ResourceRef } from "../resource/resource.ts";
import { parseSelector, selects } from "../resource/selector.ts";
import type { Emit } from "../plan/events.ts";
import { isOwned } from "../plan/identity.ts";
import { KIND } from "../plan/kinds.ts";
import { type Change, destroys } from "../plan/plan.ts";
import type { CallOptions, Cluster, ResourceType } from "../kube/cluster.ts";
import { isApiError } from "../kube/errors.ts";
import { CUSTOM_RESOURCE_DEFINITION } from "../kube/known_types.ts";
import { type App, appsByLabel, describeApp } from "./app.ts";
import { OwnershipError } from "./errors.ts";
import { plainName } from "./record.ts";
import { searchableTypes } from "./search.ts";

export type CascadeScope = CallOptions & {
  /** The apps being changed. With `deletingApps`, their records are meant to go too. */
  apps: readonly App[];
  deletingApps: boolean;
  changes: readonly Change[];
  allow: boolean;
  emit: Emit;
};

export function cascades({ ref }: { ref: ResourceRef }): boolean {
  return groupKind(ref) === KIND.namespace || groupKind(ref) === KIND.crd;
}

/**
 * Refuses to delete containers that hold another app's objects or record, or anything that this run means to keep.
 * Whatever else they hold is reported in a warning.
 */
export async function checkCascades(
  cluster: Cluster,
  containers: readonly ResourceRef[],
  scope: CascadeScope,
): Promise<void> {
  if (containers.length === 0) return;
  const contents = await Promise.all(containers.map((container) => contentsOf(cluster, container, scope)));
  const going = new Set(scope.changes.filter(destroys).map(({ ref }) => keyOf(ref)));
  const released = new Set(scope.changes.filter(({ op }) => op === "delete").map(({ ref }) => keyOf(ref)));
  const ourSelectors = scope.apps.map(({ selector }) => parseSelector(selector));
  const ourRecords = new Set(scope.apps.map(({ record }) => record?.object.metadata.uid));
  const namespaces = [...scope.apps.map(({ ref }) => ref.namespace), ...containers.map(({ name }) => name)];
  let records: ReturnType<typeof appsByLabel> | undefined;

  /** Whose it is, if it must not go; `null` if it goes as intended; undefined for a bystander. */
  const keeper = async (object: Resource): Promise<string | null | undefined> => {
    const { labels = {}, name = "", uid, namespace = "", ownerReferences } = object.metadata;
    if (going.has(keyOf(object))) return null;
    if (labels[LABEL.isApp] !== undefined) {
      if (scope.deletingApps && ourRecords.has(uid)) return null;
      return `the record of app ${describeApp({ name: plainName(name), namespace })}`;
    }
    if (released.has(keyOf(object))) return "to be orphaned, not deleted";
    const value = labels[LABEL.app];
    const ours = ourSelectors.some((selector) => selects(selector, labels));
    const deployed = isOwned(object) && (value !== undefined || ours || labels[LABEL.orphaned] === undefined);
    if (deployed || (value !== undefined && !ours && !ownerReferences)) {
      if (ours) return "still part of this app";
      if (value === undefined) return "part of an app that is named by a label selector";
      const app = (await (records ??= appsByLabel(cluster, { namespaces, signal: scope.signal }))).apps.get(value);
      if (app) return `part of app ${describeApp(app)}`;
      if (deployed) return `part of the app with label '${LABEL.app}=${value}'`;
    }
    const derived = labels[LABEL.changeAppLabel] ?? labels[OURS.revisionOf] ?? ownerReferences?.[0];
    return ours || derived !== undefined || isFurniture(object) ? null : undefined;
  };

  const problems: string[] = [];
  for (const [index, { objects, unlisted }] of contents.entries()) {
    const deleting = `Deleting ${describe(containers[index])}`;
    const bystanders: string[] = [];
    for (const object of objects) {
      const whose = await keeper(object);
      if (whose && !scope.allow) problems.push(`${deleting} would delete ${describe(object)}, which is ${whose}`);
      else if (whose !== null) bystanders.push(describe(object) + (whose ? ` (${whose})` : ""));
    }
    for (const { op, ref } of scope.allow ? [] : scope.changes) {
      const inside = groupKind(containers[index]) === KIND.namespace && ref.namespace === containers[index].name;
      if (op === "create" && inside) problems.push(`${deleting} would delete ${describe(ref)}, which is to be created`);
    }
    const warn = (text: string): void => scope.emit({ type: "warning", text: `${deleting} ${text}` });
    if (bystanders.length > 0) warn(`also deletes ${listSome(bystanders, 20)}`);
    if (unlisted.length > 0) warn(`may delete objects of kinds that could not be listed: ${listSome(unlisted)}`);
  }
  if (problems.length === 0) return;
  throw new OwnershipError(dashList("Cascade errors", problems), {
    hint: "Keep the container with --orphan or the 'kapp.k14s.io/delete-strategy: orphan' annotation, move those " +
      "objects, or pass --dangerous-allow-cascade to delete them with it.",
  });
}

/** What Kubernetes puts in every namespace. */
function isFurniture({ kind, metadata: { name } }: Resource): boolean {
  return (kind === "ServiceAccount" && name === "default") || (kind === "ConfigMap" && name === "kube-root-ca.crt");
}

async function contentsOf(
  cluster: Cluster,
  container: ResourceRef,
  { signal }: CallOptions,
): Promise<{ objects: Resource[]; unlisted: string[] }> {
  const discovery = await cluster.discover({ signal });
  const unlisted: string[] = [];
  let types: ResourceType[];
  const namespace = groupKind(container) === KIND.namespace ? container.name : undefined;
  if (namespace) {
    types = searchableTypes(discovery).filter((type) => type.namespaced && type.verbs.includes("delete"));
    unlisted.push(...discovery.broken);
  } else {
    const spec = (await cluster.get(CUSTOM_RESOURCE_DEFINITION, container, { signal }))?.spec;
    const type = discovery.preferred(`${textField(spec, "group")}/${textField(spec, "names", "kind")}`);
    types = type ? [type] : [];
    if (spec && !type) unlisted.push(container.name);
  }
  const lists = await Promise.all(types.map(async (type) => {
    try {
      return (await cluster.list(type, { namespace, metadataOnly: true, signal })).items;
    } catch (error) {
      if (!isApiError(error, 403) && !isApiError(error, 404)) throw error;
      if (isApiError(error, 403)) unlisted.push(type.kind);
      return [];
    }
  }));
  return { objects: lists.flat(), unlisted: sortedUnique(unlisted) };
}
