// The types of the objects that the API server sends. They are not for manifests, which may have any shape.
// Only types are imported, so the package is never loaded, and `deno run` does not download it.
import type * as models from "npm:@kubernetes/client-node@2.0.2/dist/gen/models/all.js";
import type { Json } from "../base/json.ts";
import { groupKind, type Resource } from "./resource.ts";

/** A type of `@kubernetes/client-node` as JSON: a time is text, and each key has the name that the server gives it. */
export type AsJson<T> = unknown extends T ? Json
  : T extends Date ? string
  : T extends (infer Item)[] ? AsJson<Item>[]
  : T extends object ? { [Key in keyof T as JsonKey<T, Key>]: AsJson<T[Key]> }
  : T;

/** The package writes `_default` for a reserved word, `x_kubernetes_a` for `x-kubernetes-a`, and a schema's `ref` for `$ref`. */
type JsonKey<T, Key> = Key extends `_${infer Word}` ? Word
  : Key extends `x_kubernetes_${string}` ? Dashed<Key>
  : Key extends "ref" | "schema" ? ("x_kubernetes_list_type" extends keyof T ? `$${Key}` : Key)
  : Key;

type Dashed<Key> = Key extends `${infer First}_${infer Rest}` ? `${First}-${Dashed<Rest>}` : Key;

/**
 * Everything but the metadata is optional, since a list may have asked for metadata only. So any `Resource` can be
 * given one of these types, and the caller must make sure of its kind.
 */
type Served<T> = Resource & Partial<AsJson<Omit<T, "apiVersion" | "kind" | "metadata">>>;

export type AccessReview = Served<models.V1SelfSubjectAccessReview>;
export type Claim = Served<models.V1PersistentVolumeClaim>;
export type CustomResourceDefinition = Served<models.V1CustomResourceDefinition>;
export type DaemonSet = Served<models.V1DaemonSet>;
export type Deployment = Served<models.V1Deployment>;
export type Event = Served<models.CoreV1Event>;
export type Job = Served<models.V1Job>;
export type Pod = Served<models.V1Pod>;
export type ReplicaSet = Served<models.V1ReplicaSet>;
export type RulesReview = Served<models.V1SelfSubjectRulesReview>;
export type Service = Served<models.V1Service>;
export type StatefulSet = Served<models.V1StatefulSet>;

export type ContainerStatus = AsJson<models.V1ContainerStatus>;
export type ResourceRule = AsJson<models.V1ResourceRule>;

type ByKind = {
  "/PersistentVolumeClaim": Claim;
  "/Pod": Pod;
  "apps/DaemonSet": DaemonSet;
  "apps/Deployment": Deployment;
  "apps/ReplicaSet": ReplicaSet;
  "apps/StatefulSet": StatefulSet;
  "batch/Job": Job;
};

/** Whether an object from the server is of a `group/Kind`, and so has that kind's type. */
export function isKind<Kind extends keyof ByKind>(live: Resource, kind: Kind): live is ByKind[Kind] {
  return groupKind(live) === kind;
}
