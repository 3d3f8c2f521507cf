import { field, mapsField, textField, textsField } from "../../resource/fields.ts";
import { groupKind } from "../../resource/resource.ts";
import type { JsonObject } from "../../base/json.ts";
import { isBuiltIn } from "./aggregation.ts";
import type { Discovery, ResourceType } from "../cluster.ts";
import { isApiError } from "../errors.ts";
import { groupVersionPath } from "./paths.ts";
import type { Requester } from "../transport/requester.ts";
import { notKubernetes } from "../transport/status.ts";

/** `types` is absent where the server lists the version but cannot serve it. */
type GroupVersion = { apiVersion: string; types?: ResourceType[] };

const ACCEPT = ["v2", "v2beta1"]
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList,`)
  .join("") + "application/json";

/** One round trip where the server has aggregated discovery, and two where every group version must be asked. */
export async function discover(requester: Requester): Promise<Discovery> {
  const roots = await Promise.all(["/api", "/apis"].map(async (path) => {
    const root = await requester.json({ intent: "read", path, lane: "discovery", accept: ACCEPT, large: true });
    if (root.kind === "APIGroupDiscoveryList") return mapsField(root, "items").flatMap(aggregatedVersions);
    return await Promise.all(listedVersions(root).map((apiVersion) => askVersion(requester, apiVersion)));
  }));
  return index(roots.flat());
}

function aggregatedVersions(group: JsonObject): GroupVersion[] {
  return mapsField(group, "versions").map((version) => {
    const apiVersion = [textField(group, "metadata", "name"), version.version].filter(Boolean).join("/");
    if (version.freshness === "Stale") return { apiVersion };
    const types = mapsField(version, "resources").map((resource) => ({
      apiVersion,
      kind: textField(resource, "responseKind", "kind") ?? "",
      plural: textField(resource, "resource") ?? "",
      namespaced: resource.scope === "Namespaced",
      verbs: textsField(resource, "verbs"),
    }));
    return { apiVersion, types };
  });
}

function listedVersions(root: JsonObject): string[] {
  if (root.kind === "APIVersions") return textsField(root, "versions");
  if (root.kind !== "APIGroupList") throw notKubernetes("it sent no list of API groups");
  return mapsField(root, "groups").flatMap((group) => {
    const versions = [field(group, "preferredVersion"), ...mapsField(group, "versions")];
    return [...new Set(versions.flatMap((version) => textField(version, "groupVersion") ?? []))];
  });
}

async function askVersion(requester: Requester, apiVersion: string): Promise<GroupVersion> {
  try {
    // Groups without a dot are served by the API server itself, and are always worth waiting for.
    const intent = apiVersion.includes(".") ? "probe" : "read";
    const answer = await requester.json({ intent, path: groupVersionPath(apiVersion), lane: "discovery" });
    if (answer.kind !== "APIResourceList" && !Array.isArray(answer.resources)) return { apiVersion };
    const types = mapsField(answer, "resources").map((resource) => ({
      apiVersion,
      kind: textField(resource, "kind") ?? "",
      plural: textField(resource, "name") ?? "",
      namespaced: resource.namespaced === true,
      verbs: textsField(resource, "verbs"),
    }));
    return { apiVersion, types };
  } catch (error) {
    // The credentials have just been accepted, so a 401 from an aggregated server is that server's trouble.
    if (requester.lifetime.aborted || (isApiError(error, 401) && isBuiltIn({ apiVersion }))) throw error;
    return { apiVersion };
  }
}

function index(versions: readonly GroupVersion[]): Discovery {
  const types = versions.flatMap((version) => version.types ?? [])
    .filter(({ kind, plural }) => kind && plural && !plural.includes("/"));
  const exact = new Map<string, ResourceType>();
  const preferred = new Map<string, ResourceType>();
  // The first wins. But some servers offer one kind under several names, and only one that can be read will do.
  const offer = (map: Map<string, ResourceType>, key: string, type: ResourceType) => {
    const held = map.get(key);
    if (!held || (!held.verbs.includes("get") && type.verbs.includes("get"))) map.set(key, type);
  };
  for (const type of types) {
    offer(exact, `${type.apiVersion} ${type.kind}`, type);
    offer(preferred, groupKind(type), type);
  }
  return {
    types,
    broken: versions.filter((version) => !version.types).map(({ apiVersion }) => apiVersion),
    find: (apiVersion, kind) => exact.get(`${apiVersion} ${kind}`),
    preferred: (name) => preferred.get(name),
  };
}
