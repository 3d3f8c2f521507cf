import type { Cluster } from "../kube/cluster.ts";
import type { AppRef } from "../plan/events.ts";
import type { DeleteSettings, DeploySettings } from "../plan/settings.ts";
import { type ChangeFilter, parseChangeFilter } from "../resource/change_filter.ts";
import { InputError } from "../resource/errors.ts";
import { buildFilter, type ResourceFilter } from "../resource/filter.ts";
import type { Flag } from "./flags/flag.ts";
import type { Environment, Flags } from "./flags/resolve.ts";

/** The settings that the given flags, by default all of the command's, name in their declarations. */
export function declaredSettings(flags: Flags, among: readonly Flag[] = flags.declared): Partial<DeploySettings> {
  return Object.fromEntries(among.flatMap(({ name, setting }) => setting ? [[setting, flags.choice(name).value]] : []));
}

/** For resources that name no namespace. */
export function namespaceOf(flags: Flags, cluster: Cluster): string {
  return flags.string("namespace") || cluster.namespace;
}

export function recordNamespace(flags: Flags, cluster: Cluster): string {
  return flags.string("app-namespace") || namespaceOf(flags, cluster);
}

export function appOf(flags: Flags, cluster: Cluster): AppRef {
  return { name: requireName("app", flags.string("app")), namespace: recordNamespace(flags, cluster) };
}

export function requireName(what: "app" | "group", name: string): string {
  if (name === "") throw new InputError(`Expected ${what} name to be non-empty`);
  return name;
}

export function resourceFilter(flags: Flags): ResourceFilter | undefined {
  return buildFilter({
    kinds: flags.list("filter-kind"),
    namespaces: flags.list("filter-ns"),
    names: flags.list("filter-name"),
    kindNames: flags.list("filter-kind-name"),
    kindNamespaces: flags.list("filter-kind-ns"),
    kindNsNames: flags.list("filter-kind-ns-name"),
    labels: flags.list("filter-labels"),
    age: flags.string("filter-age"),
    json: flags.string("filter"),
  });
}

export function usesQualifiedNames(env: Environment): boolean {
  return env.KAPP_FQ_CONFIGMAP_NAMES?.toLowerCase() === "true";
}

export function deleteSettings(flags: Flags, among?: readonly Flag[]): Partial<DeleteSettings> {
  return {
    ...declaredSettings(flags, among),
    filter: flags.has("filter") ? resourceFilter(flags) : undefined,
    changeFilter: changeFilter(flags),
  };
}

function changeFilter(flags: Flags): ChangeFilter | undefined {
  try {
    return parseChangeFilter(flags.string("diff-filter"));
  } catch (error) {
    // Carvel kapp's message is a single line.
    if (flags.bool("compat") && error instanceof InputError) error.hint = undefined;
    throw error;
  }
}

/** What deploys and rollbacks have in common. */
export function planningSettings(
  flags: Flags,
  { cluster, env, among }: { cluster: Cluster; env: Environment; among?: readonly Flag[] },
): Partial<DeploySettings> {
  return {
    ...deleteSettings(flags, among),
    namespace: namespaceOf(flags, cluster),
    preflight: flags.isSet("preflight") ? flags.list("preflight") : undefined,
    qualifiedRecordNames: usesQualifiedNames(env),
    traceHistory: env.KAPP_DEBUG_RESOURCE_WITH_HISTORY?.toLowerCase() === "true" || undefined,
  };
}

/** What only a deploy from manifests has. */
export function inputSettings(flags: Flags): Partial<DeploySettings> {
  const allow = {
    namespaces: flags.list("allow-ns"),
    allNamespaces: flags.bool("allow-all-ns"),
    cluster: flags.bool("allow-cluster"),
  };
  const mappings = flags.list("map-ns");
  return {
    allow: flags.bool("allow-check") ? allow : undefined,
    recordLabels: parseLabels(flags.list("labels")),
    intoNamespace: flags.string("into-ns") || undefined,
    mapNamespaces: mappings.length > 0 ? Object.fromEntries(mappings.map(parseMapping)) : undefined,
  };
}

export function parseLabels(items: readonly string[]): Record<string, string> {
  return Object.fromEntries(items.map((item) => {
    const [key, value, ...more] = item.split("=");
    if (!key || value === undefined || more.length > 0) {
      throw new InputError("Expected label to be in 'key=val' format");
    }
    return [key, value];
  }));
}

function parseMapping(item: string): [from: string, to: string] {
  const [from, to, ...more] = item.split("=");
  if (from && to && more.length === 0) return [from, to];
  throw new InputError(`Expected map namespace '${item}' to be in 'src-ns=dst-ns' format`);
}
