import type { Json } from "../base/json.ts";
import { sortKeys } from "./key_order.ts";

function sortedJson(value: Json): string {
  if (typeof value === "bigint") return String(value);
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(sortedJson).join(",")}]`;
  let members = "";
  for (const key of sortKeys(Object.keys(value))) {
    const member = value[key];
    if (member !== undefined) members += `${members && ","}${JSON.stringify(key)}:${sortedJson(member)}`;
  }
  return `{${members}}`;
}

const ESCAPED_BY_GO = /[<>&\u2028\u2029]/g;

/** Compact JSON as Go writes it: keys sorted, and the characters that are special in HTML escaped. */
export function goJson(value: Json): string {
  return sortedJson(value)
    .replace(ESCAPED_BY_GO, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
