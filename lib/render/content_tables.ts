import { mapField, mapsField, textField } from "../resource/fields.ts";
import { groupKind, type Resource } from "../resource/resource.ts";
import { namespaceCell } from "./cells.ts";
import type { Column, Row, Table } from "./table.ts";

export const CONFIG_MAP_COLUMNS: readonly Column[] = [
  { key: "namespace" },
  { key: "name" },
  { key: "key" },
  { key: "value", hidden: true },
];

export const SERVICE_ACCOUNT_COLUMNS: readonly Column[] = [
  { key: "namespace" },
  { key: "name" },
  { key: "binding_role_namespace", header: "Binding/Role Namespace" },
  { key: "binding" },
  { key: "role" },
];

export const LABEL_COLUMNS: readonly Column[] = [{ key: "name" }, { key: "value", hidden: true }, { key: "resources" }];

const RBAC = "rbac.authorization.k8s.io";

function ofKinds(resources: readonly Resource[], ...kinds: string[]): Resource[] {
  return resources.filter((resource) => kinds.includes(groupKind(resource)));
}

/** One row for each `data` key, and a blank one for a ConfigMap with none. */
export function configMapsTable(resources: readonly Resource[], { values }: { values: boolean }): Table {
  const rows = ofKinds(resources, "/ConfigMap").flatMap((configMap) => {
    const { namespace, name } = configMap.metadata;
    const items = Object.entries(mapField(configMap, "data") ?? {});
    return (items.length ? items : [["", ""]]).map(([key, value]) => ({ namespace, name, key, value: String(value) }));
  });
  const reveal = values ? ["value"] : [];
  return { title: "Config map items", noun: "config map items", columns: CONFIG_MAP_COLUMNS, reveal, rows, sortBy: 3 };
}

function bindsAccount(binding: Resource, { metadata }: Resource): boolean {
  return mapsField(binding, "subjects").some(({ kind, name, namespace }) =>
    kind === "ServiceAccount" && name === metadata.name &&
    (namespace || binding.metadata.namespace) === metadata.namespace
  );
}

/** As in Carvel kapp, a RoleBinding is not joined to a ClusterRole. */
function bindsRole(binding: Resource, role: Resource): boolean {
  return textField(binding, "roleRef", "kind") === role.kind &&
    textField(binding, "roleRef", "name") === role.metadata.name &&
    binding.metadata.namespace === role.metadata.namespace;
}

function grantRow({ account, binding, role }: { account?: Resource; binding?: Resource; role?: Resource }): Row {
  const scoped = binding ?? role;
  return {
    namespace: account?.metadata.namespace ?? "?",
    name: account?.metadata.name ?? "?",
    binding_role_namespace: scoped ? namespaceCell(scoped.metadata.namespace) : "?",
    binding: binding?.metadata.name ?? "?",
    role: role?.metadata.name ?? "?",
  };
}

/** One row for each account, binding and role that belong together, and one for each object that is left over. */
export function serviceAccountsTable(resources: readonly Resource[]): Table {
  const accounts = ofKinds(resources, "/ServiceAccount");
  const bindings = ofKinds(resources, `${RBAC}/RoleBinding`, `${RBAC}/ClusterRoleBinding`);
  const roles = ofKinds(resources, `${RBAC}/Role`, `${RBAC}/ClusterRole`);
  const grants = bindings.flatMap((binding) => {
    const role = roles.find((role) => bindsRole(binding, role));
    const bound = role ? accounts.filter((account) => bindsAccount(binding, account)) : [];
    return bound.map((account) => ({ account, binding, role }));
  });
  const joined = new Set(grants.flatMap((grant) => Object.values(grant)));
  const leftOver = (resource: Resource) => !joined.has(resource);
  const rows = [
    ...grants,
    ...accounts.filter(leftOver).map((account) => ({ account })),
    ...bindings.filter(leftOver).map((binding) => ({ binding })),
    ...roles.filter(leftOver).map((role) => ({ role })),
  ].map(grantRow);
  const columns = SERVICE_ACCOUNT_COLUMNS;
  return { title: "Service accounts", noun: "service accounts", columns, rows, sortBy: columns.length };
}

type Accessor = "labels" | "annotations" | "ownerrefs";

function pairsOf({ metadata }: Resource, accessor: Accessor): [name: string, value: string][] {
  if (accessor !== "ownerrefs") return Object.entries(metadata[accessor] ?? {});
  return (metadata.ownerReferences ?? []).map(({ apiVersion, kind, name }) => [
    [metadata.namespace ?? "", apiVersion, kind, name].join("/"),
    "",
  ]);
}

/** Counts the objects that have each key, or with `values` each pair. Objects with a `kapp` label are left out. */
export function labelsTable(resources: readonly Resource[], options: { accessor: Accessor; values: boolean }): Table {
  const counted = resources.filter(({ metadata }) => metadata.labels?.kapp === undefined);
  const pairs = counted.map((resource) => pairsOf(resource, options.accessor));
  const groups = Map.groupBy(pairs.flat(), (pair) => options.values ? pair.join("=") : pair[0]);
  const rows: Row[] = [...groups.values()].map((group) => {
    const [name, value] = group[0];
    return { name, value: options.values ? value : "", resources: String(group.length) };
  });
  // This is how Carvel kapp shows that some objects have no key at all.
  if (!options.values && pairs.some((own) => own.length === 0)) rows.push({ resources: "0" });
  const reveal = options.values ? ["value"] : [];
  return { title: "Labels", noun: "labels", columns: LABEL_COLUMNS, reveal, rows, sortBy: 2 };
}
