import { ANNOTATION } from "../../resource/names.ts";
import type { ChangeGroupBinding, ChangeRuleBinding, Matcher } from "../config.ts";
import {
  annotated,
  APPS,
  EVERYTHING,
  except,
  kinds,
  NAMESPACES,
  PACKAGE_INSTALLS,
  RBAC_VERSIONS,
  SERVICE_ACCOUNTS,
  versions,
} from "./kinds.ts";

const PREFIX = "change-groups.kapp.k14s.io/";

const CRDS: Matcher[] = [{
  apiGroupKindMatcher: { apiGroup: "apiextensions.k8s.io", kind: "CustomResourceDefinition" },
}];
const CUSTOM_RESOURCES: Matcher[] = [{ customResourceMatcher: {} }];
const NAMESPACED: Matcher[] = [{ hasNamespaceMatcher: { names: [] } }];
const STORAGE_CLASSES = kinds(["StorageClass"], versions("storage.k8s.io", ["v1", "v1beta1"]));
const STORAGE = kinds(["PersistentVolume", "PersistentVolumeClaim"]);
const ROLES = kinds(["Role", "ClusterRole"], RBAC_VERSIONS);
const BINDINGS = kinds(["RoleBinding", "ClusterRoleBinding"], RBAC_VERSIONS);
const RBAC = [...ROLES, ...BINDINGS];
const POD_RELATED = [
  ...kinds(["ConfigMap", "Secret", "ServiceAccount", "ResourceQuota", "LimitRange"]),
  ...kinds(["NetworkPolicy"], ["networking.k8s.io/v1", "extensions/v1beta1"]),
  ...kinds(["PodSecurityPolicy"], ["policy/v1beta1", "extensions/v1beta1"]),
  ...kinds(["PodDisruptionBudget"], ["policy/v1beta1"]),
  ...kinds(["PriorityClass"], versions("scheduling.k8s.io", ["v1", "v1beta1", "v1alpha1"])),
  ...kinds(["RuntimeClass"], versions("node.k8s.io", ["v1beta1", "v1alpha1"])),
];

export const CHANGE_GROUP_BINDINGS: ChangeGroupBinding[] = Object.entries({
  "crds": CRDS,
  "crds-{crd-group}-{crd-kind}": CRDS,
  "namespaces": NAMESPACES,
  "namespaces-{name}": NAMESPACES,
  "storage-class": STORAGE_CLASSES,
  "storage": STORAGE,
  "rbac-roles": ROLES,
  "rbac-role-bindings": BINDINGS,
  "rbac": RBAC,
  "pod-related": POD_RELATED,
  "serviceaccount": SERVICE_ACCOUNTS,
  "kapp-controller-app": APPS,
  "kapp-controller-packageinstall": PACKAGE_INSTALLS,
}).map(([name, resourceMatchers]) => ({ name: PREFIX + name, resourceMatchers }));

function order(relation: string, ...groups: string[]): string[] {
  return groups.map((group) => `${relation} ${PREFIX}${group}`);
}

function required(resourceMatchers: Matcher[], rules: string[]): ChangeRuleBinding {
  return { resourceMatchers, rules, builtIn: true };
}

function optional(resourceMatchers: Matcher[], rules: string[]): ChangeRuleBinding {
  return { resourceMatchers, rules, ignoreIfCyclical: true, builtIn: true };
}

function unlessExempt(matchers: Matcher[]): Matcher[] {
  return except(matchers, [annotated(ANNOTATION.disableDefaultOrdering)]);
}

const INSTALLERS = ["kapp-controller-packageinstall", "kapp-controller-app"];

export const CHANGE_RULE_BINDINGS: ChangeRuleBinding[] = [
  required(unlessExempt(CUSTOM_RESOURCES), order("upsert after upserting", "crds-{api-group}-{kind}")),
  optional(unlessExempt(CUSTOM_RESOURCES), order("delete before deleting", "crds")),
  // Conversion webhooks must stay up for as long as their CRDs exist.
  optional(unlessExempt(except(EVERYTHING, [...CUSTOM_RESOURCES, ...CRDS])), order("delete after deleting", "crds")),
  required(unlessExempt(NAMESPACED), order("upsert after upserting", "namespaces-{namespace}")),
  optional(unlessExempt(SERVICE_ACCOUNTS), order("delete before deleting", "namespaces-{namespace}")),
  optional(unlessExempt(BINDINGS), order("upsert after upserting", "rbac-roles")),
  optional(unlessExempt([...SERVICE_ACCOUNTS, ...RBAC]), [
    ...order("upsert before upserting", ...INSTALLERS),
    ...order("delete after deleting", ...INSTALLERS),
  ]),
  optional(STORAGE, order("upsert after upserting", "storage-class")),
  optional(
    except(NAMESPACED, [...POD_RELATED, ...RBAC, ...STORAGE_CLASSES, ...STORAGE]),
    order("upsert after upserting", "pod-related", "rbac", "storage-class", "storage"),
  ),
];
