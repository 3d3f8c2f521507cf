import { Buffer } from "node:buffer";
import { mapField } from "../resource/fields.ts";
import type { Resource } from "../resource/resource.ts";

export function isSecret({ apiVersion, kind }: Resource): boolean {
  return kind === "Secret" && apiVersion === "v1";
}

export function toBase64(text: string): string {
  return Buffer.from(text).toString("base64");
}

/** A Secret as the server stores it, with `stringData` encoded into `data`. Other kinds are returned as they are. */
export function withStringDataFolded(resource: Resource): Resource {
  if (!isSecret(resource) || resource.stringData === undefined) return resource;
  const { stringData: _plain, ...rest } = resource;
  const encoded = Object.entries(mapField(resource, "stringData") ?? {})
    .map(([key, value]) => [key, toBase64(String(value ?? ""))]);
  return encoded.length > 0
    ? { ...rest, data: { ...mapField(resource, "data"), ...Object.fromEntries(encoded) } }
    : rest;
}
