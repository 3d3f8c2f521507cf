/** Recognises encrypted documents, and keeps values that are still encrypted from being deployed as if they were not. */
import { field, mapField, textField } from "../resource/fields.ts";
import { groupOf } from "../resource/resource.ts";
import { isObject, type Json } from "../base/json.ts";
import { formatFieldPath } from "./field_path.ts";

const ALLOW_CIPHERTEXT = "kapp-deno/allow-ciphertext";
/** The group of sops-secrets-operator, whose objects are decrypted inside the cluster. */
const SOPS_OPERATOR = "isindir.github.com";

export const SOPS_PREFIX = "ENC[AES256_GCM,";
/** How a sops or ejson value starts, as written and as the base64 that a Secret's `data` would hold. */
const CIPHERTEXT = /^(?:(ENC\[AES256_GCM,|RU5DW0FFUzI1Nl9HQ00s)|EJ\[1:[\w+/]{43}=:|RUpbMT[opqr][\w+/]{100})/;

function isMeantForCluster(value: Json): boolean {
  return field(value, "metadata", "annotations", ALLOW_CIPHERTEXT) !== undefined ||
    groupOf(textField(value, "apiVersion") ?? "") === SOPS_OPERATOR;
}

/** The MAC of a sops document, which all the documents of one encrypted file share. */
export function sopsMac(value: Json): string | undefined {
  const mac = textField(value, "sops", "mac");
  return mac?.startsWith(SOPS_PREFIX) && !isMeantForCluster(value) ? mac : undefined;
}

/** Whether a document is laid out as ejson, whatever its file is called. */
export function isEjson(value: Json): boolean {
  if (!isObject(value) || value.kind !== undefined) return false;
  return value._public_key !== undefined || mapField(value, "kubernetes_secrets") !== undefined;
}

function findCiphertext(value: Json | undefined): { tool: string; path: (string | number)[] } | undefined {
  if (typeof value === "string") {
    const match = value.length > SOPS_PREFIX.length ? CIPHERTEXT.exec(value) : null;
    return match ? { tool: match[1] ? "sops" : "ejson", path: [] } : undefined;
  }
  if (typeof value !== "object" || value === null) return undefined;
  const isList = Array.isArray(value);
  for (const key of isList ? value.keys() : Object.keys(value)) {
    const found = findCiphertext((value as Record<string | number, Json>)[key]);
    if (found) return { ...found, path: [key, ...found.path] };
  }
}

/** Why an object may not be deployed, if one of its values is still encrypted. */
export function ciphertextProblem(value: Json): string | undefined {
  const found = findCiphertext(value);
  if (!found || isMeantForCluster(value)) return undefined;
  return `Expected '${formatFieldPath(found.path)}' to be decrypted, but it is ${found.tool} ciphertext; ` +
    `give -f the encrypted file as ${found.tool} wrote it, or annotate the resource with ${ALLOW_CIPHERTEXT} ` +
    "if the cluster is meant to get it encrypted";
}
