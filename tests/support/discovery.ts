// deno-lint-ignore-file no-explicit-any
import type { AdminApi } from "../../scripts/sandbox/admin_api.ts";

/** Aggregated discovery is `v2` from Kubernetes 1.30 and `v2beta1` from 1.27. Older servers give the plain list. */
const ACCEPT = ["v2", "v2beta1"]
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList,`)
  .join("") + "application/json";

/**
 * The resources that a client discovers in the first version of an API group. The list is empty for a group that is
 * listed but not served, and undefined for one that is not listed.
 */
export async function discoveredResources(api: AdminApi, group: string): Promise<unknown[] | undefined> {
  const { items, groups } = (await api.request("GET", "/apis", { accept: ACCEPT })).body;
  const version = (items ?? groups).find(({ metadata, name }: any) => (metadata?.name ?? name) === group)?.versions[0];
  if (!version) return undefined;
  const { resources } = items ? version : (await api.request("GET", `/apis/${version.groupVersion}`)).body;
  return resources ?? [];
}
