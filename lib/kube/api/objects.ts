import type { ObjectMeta, Resource } from "../../resource/resource.ts";
import { isObject, type Json } from "../../base/json.ts";
import type { ResourceType } from "../cluster.ts";
import { isApiError } from "../errors.ts";
import { notKubernetes } from "../transport/status.ts";

/** Gives a parsed object its real kind, which the items of built-in lists and metadata-only answers lack. */
export function asResource(type: ResourceType, value: Json | undefined, { metadataOnly = false } = {}): Resource {
  if (!isObject(value) || !isObject(value.metadata)) throw notKubernetes(`it sent a ${type.kind} without metadata`);
  // A server that is not written in Go may send null for what Kubernetes leaves out.
  for (const key of ["labels", "annotations", "ownerReferences", "finalizers"]) {
    if (value.metadata[key] === null) delete value.metadata[key];
  }
  const { apiVersion, kind } = type;
  if (metadataOnly) return { apiVersion, kind, metadata: value.metadata as ObjectMeta };
  value.apiVersion = apiVersion;
  value.kind = kind;
  return value as Resource;
}

/** Runs a request with the `Accept` header for metadata if that is wanted, and again without if the server cannot. */
export async function withAccept<T>(
  form: "PartialObjectMetadata" | "PartialObjectMetadataList" | false | undefined,
  request: (accept?: string) => Promise<T>,
): Promise<T> {
  try {
    return await request(form ? `application/json;as=${form};g=meta.k8s.io;v=v1,application/json` : undefined);
  } catch (error) {
    if (form && isApiError(error, 406)) return await request();
    throw error;
  }
}
