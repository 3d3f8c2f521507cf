import { Schema, Type } from "./js_yaml.ts";
import { resolvePlain } from "./scalars.ts";

export const STANDARD_TAG = "tag:yaml.org,2002:";
export const MERGE_TAG = `${STANDARD_TAG}merge`;

function decodeBinary(text: string): string | undefined {
  try {
    return new TextDecoder().decode(Uint8Array.from(atob(text), (character) => character.charCodeAt(0)));
  } catch {
    return undefined;
  }
}

/** The value of a scalar with a written tag, or `undefined` if it does not fit. An unknown tag leaves it a string. */
function resolveTagged(data: string | null, tag = ""): unknown {
  const text = data ?? "";
  const value = resolvePlain(text);
  switch (tag.startsWith(STANDARD_TAG) ? tag.slice(STANDARD_TAG.length) : "") {
    case "null":
      return value === null ? null : undefined;
    case "bool":
      return typeof value === "boolean" ? value : undefined;
    case "int":
      return typeof value === "bigint" || Number.isInteger(value) ? value : undefined;
    case "float":
      return typeof value === "bigint" || typeof value === "number" ? Number(value) : undefined;
    case "binary":
      return decodeBinary(text);
    default:
      return text;
  }
}

/** Scalars as kubectl reads them, which no stock schema does. */
export const KUBECTL_SCHEMA: Schema = new Schema({
  implicit: [
    new Type("plain", {
      kind: "scalar",
      resolve: (text: string) => resolvePlain(text) !== undefined,
      construct: resolvePlain,
    }),
    new Type(MERGE_TAG, { kind: "scalar", resolve: (text: string) => text === "<<" }),
  ],
  explicit: [
    new Type("", {
      kind: "scalar",
      multi: true,
      resolve: (data: string | null, tag?: string) => resolveTagged(data, tag) !== undefined,
      construct: resolveTagged,
    }),
    new Type("", { kind: "sequence", multi: true }),
    new Type("", { kind: "mapping", multi: true }),
  ],
});
