// Keeps foreign fields in an update: live fields that the manifest lacks and that others, such as controllers, own.
import { field, mapField } from "../resource/fields.ts";
import { type Path, removeAt, withKey } from "../resource/path.ts";
import type { ManagedFieldsEntry, Resource } from "../resource/resource.ts";
import { getKey, isObject, type Json, type JsonObject } from "../base/json.ts";
import {
  type Claim,
  claimsOf,
  claimsOnItem,
  claimsOnKey,
  isAtomic,
  isLeaf,
  itemIdentity,
  OUR_MANAGER,
  ownsPlace,
} from "./claims.ts";
import { isLooseMap, isRuledOut } from "./field_facts.ts";
import { type ForeignFieldsMode, isKappKey, type Versions } from "./foreign_managers.ts";
import { counterparts, mergeItems } from "./list_items.ts";
import { isSecret } from "./secret_data.ts";

type Value = Json | undefined;

export const KUBECTL_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

/** One place in the live object, and what is known about it. */
type Place = {
  live: Json;
  original: Value;
  claims: Claim[];
  /** The key that this value, or its list, is under. */
  under: string;
  isItem: boolean;
  foreign: Set<ManagedFieldsEntry>;
  hasOriginal: boolean;
};

/**
 * Whether a map or list item that the manifest lacks was put there by a deployer or by hand. Foreign fields inside it
 * go with it: alone they would be a broken fragment, such as a probe with a timeout and no handler.
 */
function wasWithdrawn({ original, claims, isItem, hasOriginal }: Place): boolean {
  if (isItem || (isObject(original) && Object.keys(original).length > 0)) return true;
  // A field that kapp owns but `original` lacks is a server default, which the server will fill in again.
  return claims.some((claim) =>
    ownsPlace(claim) && !isLeaf(claim) && !(hasOriginal && claim.entry.manager === OUR_MANAGER)
  );
}

function mergeMap(wanted: JsonObject, live: JsonObject, place: Place): JsonObject {
  let result = wanted;
  for (const key of Object.keys(live)) {
    const value = getKey(wanted, key) ?? undefined;
    if (isKappKey(key) || (value === undefined && isRuledOut(key, { map: wanted, under: place.under }))) continue;
    const merged = merge(value, {
      ...place,
      live: live[key]!,
      original: field(place.original, key),
      claims: claimsOnKey(place.claims, key),
      under: key,
      isItem: false,
    });
    if (merged !== undefined) result = withKey(result, key, merged);
  }
  return result;
}

function mergeList(wanted: Json[], live: Json[], place: Place): Json[] {
  const identity = itemIdentity(place.claims);
  const originals = counterparts(live, place.original, identity);
  return mergeItems(wanted, live, {
    identity,
    merge: (index, wantedItem) => {
      const claims = claimsOnItem(place.claims, { item: live[index], index });
      return merge(wantedItem, { ...place, live: live[index], original: originals[index], claims, isItem: true });
    },
  });
}

/** What foreign managers have at a place where the manifest has nothing. */
function foreignValue(place: Place): Value {
  const { live, claims, foreign } = place;
  if (isAtomic(claims)) return live;
  if (Array.isArray(live)) {
    const items = mergeList([], live, place);
    return items.length > 0 ? items : undefined;
  }
  if (!isObject(live)) return undefined;
  if (place.isItem || !isLooseMap(place.under)) {
    // An injected sidecar is kept whole. Without a field that someone has since edited, it might not be valid.
    if (claims.some((claim) => foreign.has(claim.entry) && ownsPlace(claim)) && !isOursToo(place)) return live;
    if (wasWithdrawn(place)) return undefined;
  }
  const map = mergeMap({}, live, place);
  return Object.keys(map).length > 0 ? map : undefined;
}

/** Server-side apply makes a manager a joint owner of every item that it writes into. */
function isOursToo({ claims, original }: Place): boolean {
  return original !== undefined || claims.some((claim) => claim.entry.manager === OUR_MANAGER && ownsPlace(claim));
}

function merge(wanted: Value, place: Place): Value {
  const { live, claims, foreign } = place;
  if (!claims.some(({ entry }) => foreign.has(entry))) return wanted;
  if (wanted === undefined) return foreignValue(place);
  if (isAtomic(claims)) return wanted;
  if (isObject(wanted) && isObject(live)) return mergeMap(wanted, live, place);
  return Array.isArray(wanted) && Array.isArray(live) ? mergeList(wanted, live, place) : wanted;
}

/** Places that are not kept, although a foreign manager may own them. */
function neverKept(manifest: Resource, { claims, mode }: { claims: Claim[]; mode: ForeignFieldsMode }): Path[] {
  const paths: Path[] = [
    ["metadata", "annotations", KUBECTL_LAST_APPLIED],
    ["metadata", "finalizers"],
    ["metadata", "ownerReferences"],
  ];
  if (isSecret(manifest)) {
    paths.push(...Object.keys(mapField(manifest, "stringData") ?? {}).map((key) => ["data", key]));
  }
  const pausers = claimsOnKey(claimsOnKey(claims, "spec"), "paused");
  if (mode === "auto" && pausers.every(({ entry }) => entry.manager === "kubectl-rollout")) {
    paths.push(["spec", "paused"]);
  }
  // An update leaves `status` alone where it is a subresource. Elsewhere, leaving it out would erase it.
  const reporters = claimsOnKey(claims, "status");
  if (reporters.some(({ entry }) => entry.subresource)) paths.push(["status"]);
  return paths;
}

/**
 * `desired` with the live fields that belong to `foreign` managers. Whatever `desired` already has wins; a null there
 * counts as nothing, as it does for the server.
 */
export function withForeignFields(
  desired: Resource,
  { manifest, live, original }: Versions,
  { foreign, mode }: { foreign: Set<ManagedFieldsEntry>; mode: ForeignFieldsMode },
): Resource {
  if (foreign.size === 0) return desired;
  const claims = claimsOf(live);
  const source = neverKept(manifest, { claims, mode }).reduce(removeAt, live);
  const place = { live: source, original, claims, under: "", isItem: false, foreign, hasOriginal: !!original };
  return mergeMap(desired, source, place) as Resource;
}
