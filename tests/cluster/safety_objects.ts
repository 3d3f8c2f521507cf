// deno-lint-ignore-file no-explicit-any
// Small manifests for the safety tests. Each builder takes a name and whatever sets the object apart.

export type Manifest = { apiVersion: string; kind: string; metadata: any; [key: string]: any };

export const APP_LABEL = "kapp.k14s.io/app";
export const REPLACEABLE = { "kapp.k14s.io/update-strategy": "fallback-on-replace" };
export const VERSIONED = { "kapp.k14s.io/versioned": "" };

export function object(type: string, name: string, rest: object = {}): Manifest {
  const [apiVersion, kind] = type.split(" ");
  return { apiVersion, kind, metadata: { name }, ...rest };
}

export function withMetadata(manifest: Manifest, metadata: object): Manifest {
  return { ...manifest, metadata: { ...manifest.metadata, ...metadata } };
}

export const annotated = (manifest: Manifest, annotations: object) =>
  withMetadata(manifest, { annotations: { ...manifest.metadata.annotations, ...annotations } });
export const inNamespace = (manifest: Manifest, namespace: string) => withMetadata(manifest, { namespace });

/** Puts a manifest in the change group that `later` waits for. */
export const first = (manifest: Manifest) => annotated(manifest, { "kapp.k14s.io/change-group": "first" });
export const later = (manifest: Manifest) =>
  annotated(manifest, { "kapp.k14s.io/change-rule": "upsert after upserting first" });

export const configMap = (name: string, data: object = { key: "value" }) => object("v1 ConfigMap", name, { data });
export const secret = (name: string, stringData: object) => object("v1 Secret", name, { stringData });
export const namespace = (name: string) => object("v1 Namespace", name);
export const quota = (hard: object) => object("v1 ResourceQuota", "quota", { spec: { hard } });
export const service = (name: string, spec: object = {}) =>
  object("v1 Service", name, { spec: { ports: [{ port: 80 }], ...spec } });
export const claim = (name: string, mode = "ReadWriteOnce") =>
  object("v1 PersistentVolumeClaim", name, {
    spec: { accessModes: [mode], resources: { requests: { storage: "1Gi" } } },
  });

/** A deploy that has this stands still, holding its lock, until somebody creates the ConfigMap. */
export const GATE = first(annotated(object("v1 ConfigMap", "gate"), { "kapp.k14s.io/exists": "" }));

export type Shape = { container?: object; pod?: object; spec?: object; labels?: object };

export function podSpec({ container, pod }: Shape = {}) {
  return { containers: [{ name: "main", image: "example.test/app:1", ...container }], ...pod };
}

export function workload(kind: string, name: string, shape: Shape = {}): Manifest {
  const { labels = { role: name }, spec } = shape;
  const template = { metadata: { labels }, spec: podSpec(shape) };
  return object(`apps/v1 ${kind}`, name, { spec: { selector: { matchLabels: labels }, template, ...spec } });
}

export const deployment = (name: string, shape?: Shape) => workload("Deployment", name, shape);

export function job(name: string, { container, spec }: Shape = {}): Manifest {
  const template = { spec: podSpec({ container, pod: { restartPolicy: "Never" } }) };
  return object("batch/v1 Job", name, { spec: { backoffLimit: 0, template, ...spec } });
}

/** The CRD of `widget`, whose spec has those string fields. */
export function widgetDefinition(group: string, fields = ["size"]): Manifest {
  const properties = {
    spec: { type: "object", properties: Object.fromEntries(fields.map((name) => [name, { type: "string" }])) },
    status: { type: "object", "x-kubernetes-preserve-unknown-fields": true },
  };
  const schema = { openAPIV3Schema: { type: "object", properties } };
  return object("apiextensions.k8s.io/v1 CustomResourceDefinition", `widgets.${group}`, {
    spec: {
      group,
      scope: "Namespaced",
      names: { kind: "Widget", plural: "widgets" },
      versions: [{ name: "v1", served: true, storage: true, subresources: { status: {} }, schema }],
    },
  });
}

export const widget = (group: string, name: string, spec: object = { size: "small" }) =>
  object(`${group}/v1 Widget`, name, { spec });
