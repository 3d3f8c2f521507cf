import type { Matcher } from "../config.ts";

/** A matcher for each kind in each of the API versions. */
export function kinds(names: string[], apiVersions = ["v1"]): Matcher[] {
  return names.flatMap((kind) => apiVersions.map((apiVersion) => ({ apiVersionKindMatcher: { apiVersion, kind } })));
}

export function versions(group: string, names: string[]): string[] {
  return names.map((name) => `${group}/${name}`);
}

export function annotated(key: string): Matcher {
  return { hasAnnotationMatcher: { keys: [key] } };
}

function oneOf(matchers: Matcher[]): Matcher {
  return matchers.length === 1 ? matchers[0] : { anyMatcher: { matchers } };
}

/** What matches one of `wanted` and none of `unwanted`. */
export function except(wanted: Matcher[], unwanted: Matcher[]): Matcher[] {
  return [{ andMatcher: { matchers: [oneOf(wanted), { notMatcher: { matcher: oneOf(unwanted) } }] } }];
}

export const EACH = { allIndexes: true } as const;

const WORKLOAD_VERSIONS = ["apps/v1", "apps/v1beta2", "apps/v1beta1", "extensions/v1beta1"];

export const EVERYTHING: Matcher[] = [{ allMatcher: {} }];
export const DEPLOYMENTS = kinds(["Deployment"], WORKLOAD_VERSIONS);
export const WORKLOADS = [
  ...DEPLOYMENTS,
  ...kinds(["ReplicaSet", "StatefulSet", "DaemonSet"], WORKLOAD_VERSIONS),
  ...kinds(["Job"], ["batch/v1"]),
];
export const CRON_JOBS = kinds(["CronJob"], versions("batch", ["v1", "v1beta1", "v2alpha1"]));
export const PODS = kinds(["Pod"]);
export const SECRETS = kinds(["Secret"]);
export const SERVICES = kinds(["Service"]);
export const SERVICE_ACCOUNTS = kinds(["ServiceAccount"]);
export const NAMESPACES = kinds(["Namespace"]);
export const RBAC_VERSIONS = versions("rbac.authorization.k8s.io", ["v1", "v1beta1", "v1alpha1"]);
export const APPS = kinds(["App"], ["kappctrl.k14s.io/v1alpha1"]);
export const PACKAGE_INSTALLS = kinds(["PackageInstall"], ["packaging.carvel.dev/v1alpha1"]);
