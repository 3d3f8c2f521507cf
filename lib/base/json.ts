/** A JSON value. Integers that a double cannot hold exactly are `bigint`s; every other number is a `number`. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;

/** A JSON map. `undefined` appears only so that optional fields type-check: it means "absent". */
export type JsonObject = { [key: string]: Json | undefined };

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Reads a key that users chose, so that `constructor` or `__proto__` never finds something inherited. */
export function getKey(map: JsonObject, key: string): Json | undefined {
  return Object.hasOwn(map, key) ? map[key] : undefined;
}

/** Writes a key that users chose, so that `__proto__` is ordinary data. */
export function setKey(map: JsonObject, key: string, value: Json): void {
  if (key !== "__proto__") map[key] = value;
  else Object.defineProperty(map, key, { value, enumerable: true, writable: true, configurable: true });
}

/** A deep copy, without keys whose value is `undefined`. */
export function clone<T extends Json>(value: T): T {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(clone) as T;
  const copy: JsonObject = {};
  for (const key of Object.keys(value)) {
    const item = (value as JsonObject)[key];
    if (item !== undefined) setKey(copy, key, clone(item));
  }
  return copy as T;
}

/** Deep equality. Numbers compare by value, key order is ignored, and null differs from absent. */
export function equal(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (typeof a === "bigint") return typeof b === "number" && a == BigInt(Math.trunc(b));
  if (typeof b === "bigint") return equal(b, a);
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => equal(item, b[i]));
  if (!isObject(a) || !isObject(b)) return false;
  for (const key of Object.keys(a)) if (!equal(a[key], getKey(b, key))) return false;
  for (const key of Object.keys(b)) if (b[key] !== undefined && getKey(a, key) === undefined) return false;
  return true;
}

const LONG_INTEGER = /[:,[]\s*-?\d{16}/;

function exactIntegers(_key: string, value: unknown, context?: { source?: string }): unknown {
  const inexact = typeof value === "number" && !Number.isSafeInteger(value);
  return inexact && /^-?\d{16,19}$/.test(context?.source ?? "") ? BigInt(context!.source!) : value;
}

/** `JSON.parse` that keeps 64-bit integers exact. */
export function parseJson(text: string): Json {
  return LONG_INTEGER.test(text) ? JSON.parse(text, exactIntegers) : JSON.parse(text);
}

/** `JSON.stringify` that writes a `bigint` as its digits. */
export function stringifyJson(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch {
    const { rawJSON } = JSON as unknown as { rawJSON: (text: string) => unknown };
    return JSON.stringify(value, (_key, item) => typeof item === "bigint" ? rawJSON(String(item)) : item);
  }
}
