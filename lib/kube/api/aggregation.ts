// Tells the APIs that Kubernetes serves by itself from those that an APIService sends to another server. Only the
// former are sure to honour a dry run: some of the latter store it (cozystack/cozystack issues 3971 and 3982).
import { KappError } from "../../base/errors.ts";
import { field } from "../../resource/fields.ts";
import { groupOf } from "../../resource/resource.ts";
import { isCustomResource } from "../../rules/matchers.ts";
import type { Cluster, ResourceType } from "../cluster.ts";
import { isApiError } from "../errors.ts";
import { API_SERVICE } from "../known_types.ts";

/** API groups that Config matchers count as built in, but that kube-apiserver does not serve itself. */
const SERVED_ELSEWHERE = ["metrics.k8s.io", "migration.k8s.io"];
const ALSO_BUILT_IN = ["resource.k8s.io", "storagemigration.k8s.io"];

/**
 * The verbs that discovery gives for every kind of a CRD, in this very order. The library on which aggregated servers
 * are built sorts them instead.
 */
const CRD_VERBS = "delete,deletecollection,get,list,patch,create,update,watch";

/** A dry run was not sent, because the server behind its API might have stored it. */
export class DryRunWithheldError extends KappError {
  override name = "DryRunWithheldError";

  constructor({ apiVersion }: ResourceType) {
    super(`The API '${apiVersion}' has a server of its own, which might store a dry run`);
  }
}

/** Whether kube-apiserver itself serves the kind, without a CRD. */
export function isBuiltIn(type: { apiVersion: string }): boolean {
  const group = groupOf(type.apiVersion);
  return ALSO_BUILT_IN.includes(group) || (!isCustomResource(type) && !SERVED_ELSEWHERE.includes(group));
}

export function apiServiceName(apiVersion: string): string {
  return `${apiVersion.split("/").pop()}.${groupOf(apiVersion)}`;
}

/** The APIService decides. Where it cannot be read, only a kind that discovery shows to be a CRD's is trusted. */
export async function honoursDryRun(cluster: Cluster, type: ResourceType): Promise<boolean> {
  if (isBuiltIn(type)) return true;
  const apiService = await cluster.get(API_SERVICE, { name: apiServiceName(type.apiVersion) }).catch((error) => {
    if (!isApiError(error) || error.code === 401) throw error;
  });
  return apiService ? !field(apiService, "spec", "service") : type.verbs.join() === CRD_VERBS;
}
