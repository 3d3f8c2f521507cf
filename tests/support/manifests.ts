// deno-lint-ignore-file no-explicit-any
// Small manifests. Each builder takes a name and whatever sets the object apart.

export type Manifest = { apiVersion: string; kind: string; metadata: any; [key: string]: any };

/** `marks` are annotations, by their names after kapp's prefix. `meta` is any other metadata. The rest are fields. */
export type Fields = { marks?: Record<string, string>; meta?: Record<string, any>; [field: string]: any };

export const K = "kapp.k14s.io/";
export const APP_LABEL = `${K}app`;
export const REPLACEABLE = { [`${K}update-strategy`]: "fallback-on-replace" };
export const VERSIONED = { [`${K}versioned`]: "" };

/** `type` is an API version and a kind, such as `v1 Pod`. */
export function manifest(type: string, name: string, { marks = {}, meta = {}, ...fields }: Fields = {}): Manifest {
  const [apiVersion, kind] = type.split(" ");
  const marked = Object.fromEntries(Object.entries(marks).map(([key, value]) => [K + key, value]));
  const annotations = { ...marked, ...meta.annotations };
  const metadata = { name, ...meta, ...Object.keys(annotations).length > 0 && { annotations } };
  return { apiVersion, kind, metadata, ...fields };
}

export function withMetadata(object: Manifest, metadata: object): Manifest {
  return { ...object, metadata: { ...object.metadata, ...metadata } };
}

export const annotated = (object: Manifest, annotations: object) =>
  withMetadata(object, { annotations: { ...object.metadata.annotations, ...annotations } });
export const inNamespace = (object: Manifest, namespace: string) => withMetadata(object, { namespace });

/** Puts a manifest in the change group that `later` waits for. */
export const first = (object: Manifest) => annotated(object, { [`${K}change-group`]: "first" });
export const later = (object: Manifest) => annotated(object, { [`${K}change-rule`]: "upsert after upserting first" });

export const config = (fields: object) => ({ apiVersion: `${K}v1alpha1`, kind: "Config", ...fields });
export const configMap = (name: string, fields?: Fields) => manifest("v1 ConfigMap", name, fields);
export const secret = (name: string, fields?: Fields) => manifest("v1 Secret", name, fields);
export const namespace = (name: string, fields?: Fields) => manifest("v1 Namespace", name, fields);
export const quota = (hard: object) => manifest("v1 ResourceQuota", "quota", { spec: { hard } });

/** A deploy that has this stands still, holding its lock, until somebody creates the ConfigMap. */
export const GATE = first(configMap("gate", { marks: { exists: "" } }));

/** A Service that selects the pods of the workload with the same name. */
export function service(name: string, { spec, ...fields }: Fields = {}): Manifest {
  return manifest("v1 Service", name, { ...fields, spec: { selector: { app: name }, ports: [{ port: 80 }], ...spec } });
}

/** A Service that has no selector unless `spec` gives one, so that no controller makes endpoints for it. */
export const plainService = (name: string, spec: object = {}) =>
  manifest("v1 Service", name, { spec: { ports: [{ port: 80 }], ...spec } });

const claimSpec = (mode = "ReadWriteOnce") => ({ accessModes: [mode], resources: { requests: { storage: "1Gi" } } });

export const claim = (name: string, mode?: string) =>
  manifest("v1 PersistentVolumeClaim", name, { spec: claimSpec(mode) });

/** `run` is a shell script for the one container, and `container` has its other fields. The rest are the pod's. */
export type PodFields = { run?: string; container?: object; [field: string]: any };

export function podSpec({ run, container, ...spec }: PodFields = {}) {
  const main = { name: "main", image: "shop:1", ...run && { command: ["sh", "-c", run] }, ...container };
  return { terminationGracePeriodSeconds: 0, containers: [main], ...spec };
}

/** `container` is short for `pod.container`. `labels` are those of the pods, and of the selector. */
export type WorkloadFields = Fields & { pod?: PodFields; container?: object; labels?: object; spec?: object };

export function workload(kind: string, name: string, options: WorkloadFields = {}): Manifest {
  const { pod, container, labels = { app: name }, spec, ...fields } = options;
  const template = { metadata: { labels }, spec: podSpec({ container, ...pod }) };
  const selector = { matchLabels: labels };
  return manifest(`apps/v1 ${kind}`, name, { ...fields, spec: { selector, template, ...spec } });
}

export const deployment = (name: string, fields?: WorkloadFields) => workload("Deployment", name, fields);

/** A StatefulSet with one claim template, whose metadata `claim` gives. */
export function statefulSet(name: string, { claim, ...fields }: WorkloadFields = {}): Manifest {
  const { metadata } = manifest("v1 PersistentVolumeClaim", "data", claim);
  const spec = { volumeClaimTemplates: [{ metadata, spec: claimSpec() }] };
  return workload("StatefulSet", name, { ...fields, spec });
}

export function job(name: string, { pod, container, spec, ...fields }: WorkloadFields = {}): Manifest {
  const template = { spec: podSpec({ restartPolicy: "Never", container, ...pod }) };
  return manifest("batch/v1 Job", name, { ...fields, spec: { backoffLimit: 0, template, ...spec } });
}

/** `properties` are the schemas of the fields of `spec`. `status` adds a status subresource that takes anything. */
export type WidgetShape = { scope?: string; properties?: object; status?: boolean };

/** The CRD of `widget`. */
export function widgetDefinition(group: string, shape: WidgetShape = {}): Manifest {
  const { scope = "Namespaced", properties = { size: { type: "string" } }, status = true } = shape;
  const fields = {
    spec: { type: "object", properties },
    ...status && { status: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
  };
  const schema = { openAPIV3Schema: { type: "object", properties: fields } };
  const version = { name: "v1", served: true, storage: true, ...status && { subresources: { status: {} } }, schema };
  return manifest("apiextensions.k8s.io/v1 CustomResourceDefinition", `widgets.${group}`, {
    spec: { group, scope, names: { kind: "Widget", plural: "widgets" }, versions: [version] },
  });
}

export const widget = (group: string, name: string, spec: object = { size: "small" }) =>
  manifest(`${group}/v1 Widget`, name, { spec });
