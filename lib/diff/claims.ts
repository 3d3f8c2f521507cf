// Reads `managedFields`. A "claim" here is a field manager's ownership of a field, not a PersistentVolumeClaim.
import { field } from "../resource/fields.ts";
import type { ManagedFieldsEntry, Resource } from "../resource/resource.ts";
import { equal, getKey, isObject, type Json, type JsonObject, parseJson } from "../base/json.ts";
import { isSecret } from "./secret_data.ts";

/**
 * What one `managedFields` entry owns at and below some place in an object. In `fields`, `f:NAME` leads to a map key;
 * `k:KEYS`, `v:VALUE` and `i:INDEX` lead to a list item; and `.`, or having no members, stands for the place itself.
 */
export type Claim = { entry: ManagedFieldsEntry; fields: JsonObject };

/** The name that the server derives from kapp's user agent. */
export const OUR_MANAGER = "kapp";

/** Server-side apply records a Secret's `stringData` under that name, although it is stored as `data`. */
function withStringDataAsData(fields: JsonObject): JsonObject {
  const { "f:stringData": plain, "f:data": encoded } = fields;
  return isObject(plain) ? { ...fields, "f:data": { ...plain, ...(isObject(encoded) && encoded) } } : fields;
}

const SCALED_TO_ZERO: Claim = { entry: { subresource: "scale" }, fields: { "f:spec": { "f:replicas": {} } } };

export function claimsOf(live: Resource): Claim[] {
  const claims = (live.metadata.managedFields ?? []).flatMap((entry) => {
    const fields = entry.fieldsV1;
    if (!isObject(fields) || Object.keys(fields).length === 0) return [];
    return { entry, fields: isSecret(live) ? withStringDataAsData(fields) : fields };
  });
  // A Scale leaves out a zero count, so the server records scaling to zero as a removal, after which nobody owns it.
  const isStopped = claims.length > 0 && field(live, "spec", "replicas") === 0 &&
    !claims.some(({ fields }) => field(fields, "f:spec", "f:replicas"));
  return isStopped ? [...claims, SCALED_TO_ZERO] : claims;
}

export function isLeaf({ fields }: Claim): boolean {
  return Object.keys(fields).every((key) => key === ".");
}

/** Whether the manager put this value, map or item there, rather than only something inside it. */
export function ownsPlace(claim: Claim): boolean {
  return "." in claim.fields || isLeaf(claim);
}

/** Whether the value is owned as a whole: a scalar, or an atomic map or list. */
export function isAtomic(claims: Claim[]): boolean {
  return claims.every(isLeaf);
}

export function claimsOnKey(claims: Claim[], key: string): Claim[] {
  return claims.flatMap(({ entry, fields }) => {
    const below = getKey(fields, `f:${key}`);
    return isObject(below) ? { entry, fields: below } : [];
  });
}

type ItemSelector = { by: string; value: Json; fields: JsonObject };

const selectorCache = new WeakMap<JsonObject, ItemSelector[]>();

function itemSelectors({ fields }: Claim): ItemSelector[] {
  let selectors = selectorCache.get(fields);
  if (!selectors) {
    selectors = Object.entries(fields).flatMap(([key, below]) =>
      /^[kvi]:/.test(key) && isObject(below) ? { by: key[0], value: parseJson(key.slice(2)), fields: below } : []
    );
    selectorCache.set(fields, selectors);
  }
  return selectors;
}

function selects({ by, value }: ItemSelector, { item, index }: { item: Json; index: number }): boolean {
  if (by === "i") return value === index;
  if (by === "v") return equal(value, item);
  return isObject(value) && Object.keys(value).every((key) => equal(value[key], field(item, key)));
}

export function claimsOnItem(claims: Claim[], at: { item: Json; index: number }): Claim[] {
  return claims.flatMap((claim) => {
    const selector = itemSelectors(claim).find((candidate) => selects(candidate, at));
    return selector ? { entry: claim.entry, fields: selector.fields } : [];
  });
}

/** What tells a list's items apart: some of their fields, their whole value, or only their position. */
export type ItemIdentity = string[] | "value" | "position";

export function itemIdentity(claims: Claim[]): ItemIdentity {
  const selectors = claims.flatMap(itemSelectors);
  const keys = selectors.flatMap(({ by, value }) => by === "k" && isObject(value) ? Object.keys(value) : []);
  if (keys.length > 0) return [...new Set(keys)];
  return selectors.some(({ by }) => by === "v") ? "value" : "position";
}

/** The part of a value that the claims cover. */
export function claimedPart(value: Json, claims: Claim[]): Json | undefined {
  if (claims.length === 0) return undefined;
  if (isAtomic(claims)) return value;
  if (Array.isArray(value)) {
    return value.flatMap((item, index) => {
      const part = claimedPart(item, claimsOnItem(claims, { item, index }));
      return part === undefined ? [] : [part];
    });
  }
  if (!isObject(value)) return value;
  const parts = Object.entries(value).map(([key, item]) => [key, claimedPart(item!, claimsOnKey(claims, key))]);
  return Object.fromEntries(parts.filter(([, part]) => part !== undefined));
}
