/** Catches values of the wrong type in the places where YAML's guessing, or a missed indent, usually puts them. */
import { textField } from "../resource/fields.ts";
import type { Manifest } from "../resource/manifest.ts";
import { describe, groupKind, type Resource } from "../resource/resource.ts";
import { getKey, isObject, type Json } from "../base/json.ts";
import { type FieldPath, formatFieldPath } from "./field_path.ts";
import { at } from "./problems.ts";

/** `[shape]` is a list of that shape. In a map, the key `*` stands for every key. Null fits anywhere but in a list. */
type Shape = "string" | "base64" | "number" | [Shape] | { [key: string]: Shape };
type Mismatch = { path: FieldPath; shape: Shape; found: Json };

const STRING_MAP: Shape = { "*": "string" };
const TAGS = { labels: STRING_MAP, annotations: STRING_MAP };

/** All that the `Resource` type promises. */
const HEADER: Shape = {
  apiVersion: "string",
  kind: "string",
  metadata: {
    ...TAGS,
    name: "string",
    generateName: "string",
    namespace: "string",
    uid: "string",
    resourceVersion: "string",
    generation: "number",
    creationTimestamp: "string",
    deletionTimestamp: "string",
    finalizers: ["string"],
    ownerReferences: [{ apiVersion: "string", kind: "string", name: "string", uid: "string" }],
    managedFields: [{ manager: "string", operation: "string", subresource: "string", time: "string", fieldsV1: {} }],
  },
};

const CONTAINERS: Shape = [{
  name: "string",
  image: "string",
  command: ["string"],
  args: ["string"],
  ports: [{ containerPort: "number" }],
  env: [{ name: "string", value: "string" }],
}];
const POD_SPEC: Shape = {
  containers: CONTAINERS,
  initContainers: CONTAINERS,
  nodeSelector: STRING_MAP,
  tolerations: [{ key: "string", value: "string" }],
};
const TEMPLATE: Shape = { metadata: TAGS, spec: POD_SPEC };
const SELECTOR: Shape = { matchLabels: STRING_MAP, matchExpressions: [{ key: "string", values: ["string"] }] };
const WORKLOAD = { spec: { replicas: "number", selector: SELECTOR, template: TEMPLATE } } satisfies Shape;

const BODIES = new Map<string, Shape>([
  ["/ConfigMap", { data: STRING_MAP, binaryData: { "*": "base64" } }],
  ["/Secret", { type: "string", data: { "*": "base64" }, stringData: STRING_MAP }],
  ["/Service", { spec: { selector: STRING_MAP, ports: [{ port: "number", nodePort: "number" }] } }],
  ["/Pod", { spec: POD_SPEC }],
  ["/PodTemplate", { template: TEMPLATE }],
  ["/ReplicationController", { spec: { selector: STRING_MAP, template: TEMPLATE } }],
  ["apps/Deployment", WORKLOAD],
  ["apps/StatefulSet", WORKLOAD],
  ["apps/DaemonSet", WORKLOAD],
  ["apps/ReplicaSet", WORKLOAD],
  ["batch/Job", WORKLOAD],
  ["batch/CronJob", { spec: { schedule: "string", jobTemplate: { ...WORKLOAD, metadata: TAGS } } }],
  ["policy/PodDisruptionBudget", { spec: { selector: SELECTOR } }],
  ["networking.k8s.io/NetworkPolicy", { spec: { podSelector: SELECTOR } }],
  ["storage.k8s.io/StorageClass", { parameters: STRING_MAP }],
]);

/** As Go decodes it: padded, with line breaks allowed anywhere. */
function isBase64(text: string): boolean {
  const bare = text.replace(/[\r\n]/g, "");
  return bare.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(bare);
}

function fits(value: Json, shape: Shape): boolean {
  if (shape === "base64") return typeof value === "string" && isBase64(value);
  if (shape === "string") return typeof value === "string";
  if (shape === "number") return typeof value === "number";
  return Array.isArray(shape) ? Array.isArray(value) : isObject(value);
}

function mismatches(root: Json, rootShape: Shape, options: { nullItems?: boolean } = {}): Mismatch[] {
  const found: Mismatch[] = [];
  const path: (string | number)[] = [];
  function visit(value: Json | undefined, shape: Shape, step?: string | number): void {
    if (value === undefined || (value === null && (options.nullItems || typeof step !== "number"))) return;
    if (step !== undefined) path.push(step);
    if (!fits(value, shape)) found.push({ path: [...path], shape, found: value });
    else if (Array.isArray(shape)) (value as Json[]).forEach((item, index) => visit(item, shape[0], index));
    else if (typeof shape === "object" && isObject(value)) {
      for (const key of Object.keys(shape["*"] ? value : shape)) {
        visit(getKey(value, key), shape["*"] ?? shape[key], key);
      }
    }
    if (step !== undefined) path.pop();
  }
  visit(root, rootShape);
  return found;
}

function typeName(value: Json): string {
  if (value === null) return "nothing";
  if (typeof value === "object") return Array.isArray(value) ? "a list" : "a map";
  return typeof value === "bigint" ? "a number" : `a ${typeof value}`;
}

/** Never includes the value, which may be secret. */
function complaint({ shape, found }: Mismatch): string {
  if (shape === "base64") return "base64 text; encode it, or put plain text under a Secret's 'stringData'";
  if (shape === "number") return `a number, but found ${typeName(found)}; write it in digits, without quotes`;
  if (shape !== "string") {
    const expected = Array.isArray(shape) ? "a list" : "a map";
    return `${expected}, but found ${typeName(found)}; check its indentation, dashes and colons`;
  }
  const fix = typeof found === "object"
    ? "quote it, or write it as a block after '|'"
    : typeof found === "boolean"
    ? "put it in quotes, since unquoted y, n, yes, no, on and off are booleans too"
    : "put it in quotes";
  return `a string, but found ${typeName(found)}; ${fix}`;
}

/** Keys that only differ in case from the ones that every object needs. */
function miscasedKeys(resource: Resource): [written: string, meant: string][] {
  if (resource.apiVersion && resource.kind && resource.metadata.name) return [];
  return ["apiVersion", "kind", "metadata"].flatMap((meant) =>
    Object.keys(resource).filter((key) => key !== meant && key.toLowerCase() === meant.toLowerCase())
      .map((key): [string, string] => [key, meant])
  );
}

/** Whether `apiVersion`, `kind` and `metadata` are what the `Resource` type says they are. */
export function hasSoundHeader(resource: Resource): boolean {
  return mismatches(resource, HEADER).length === 0;
}

/** One message for each field of the wrong type, naming the field, the fix and the document. */
export function shapeProblems({ resource, origin }: Manifest): string[] {
  const text = (...keys: string[]) => textField(resource, ...keys) ?? "";
  const ref = {
    apiVersion: text("apiVersion"),
    kind: text("kind"),
    namespace: text("metadata", "namespace"),
    name: text("metadata", "name"),
  };
  const expected = (path: FieldPath, rest: string) =>
    at(origin, `Expected '${formatFieldPath(path)}' on resource '${describe(ref)}' to be ${rest}`);

  const body = BODIES.get(groupKind(ref));
  const wrong = [...mismatches(resource, HEADER), ...body ? mismatches(resource, body, { nullItems: true }) : []];
  return [
    ...wrong.map((mismatch) => expected(mismatch.path, complaint(mismatch))),
    ...miscasedKeys(resource).map(([written, meant]) => expected([written], `spelled '${meant}'`)),
    ...(["name", "namespace"] as const).filter((key) => ref[key].includes("{{")).map((key) =>
      expected(["metadata", key], "a name, but found '{{', as in a template that was not rendered")
    ),
  ];
}
