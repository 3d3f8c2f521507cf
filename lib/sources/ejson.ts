/** Secrets from an ejson file (https://github.com/Shopify/ejson) in the layout that krane uses. */
import { Buffer } from "node:buffer";
import { nacl } from "./nacl.ts";
import { InputError } from "../base/errors.ts";
import { mapField, textField } from "../resource/fields.ts";
import { isObject, type Json, type JsonObject, setKey } from "../base/json.ts";
import { type EjsonKeyOptions, findPrivateKey, KEY_FORMAT } from "./ejson_key.ts";
import { formatFieldPath } from "./field_path.ts";
import { at, type Candidate, type Report } from "./problems.ts";

const ROOT = "kubernetes_secrets";
const BOX = /^EJ\[1:([A-Za-z\d+/]{43}=):([A-Za-z\d+/]{32}):([A-Za-z\d+/]+={0,2})\]$/;

type Context = {
  privateKey: Uint8Array;
  /** Reports a problem with the field at `path` under the Secret. */
  complain: (path: string[], text: string) => void;
};

function open(text: string, privateKey: Uint8Array): Buffer | undefined {
  const [sender, nonce, box] = BOX.exec(text)?.slice(1).map((part) => Buffer.from(part, "base64")) ?? [];
  const plain = box && nacl.box.open(box, nonce, sender, privateKey);
  return plain ? Buffer.from(plain) : undefined;
}

function openData(entries: JsonObject, { privateKey, complain }: Context): { data: JsonObject; decrypted: string[] } {
  const data: JsonObject = {};
  const decrypted: string[] = [];
  for (const [key, value] of Object.entries(entries)) {
    const path = ["data", key];
    const isPlain = key.startsWith("_");
    const name = isPlain ? key.slice(1) : key;
    if (typeof value !== "string") complain(path, "is not a string; put it in quotes");
    else if (Object.hasOwn(data, name)) complain(path, `gives the key '${name}' a second value`);
    else if (isPlain) setKey(data, name, Buffer.from(value).toString("base64"));
    else if (!value.startsWith("EJ[")) {
      complain(path, "is not encrypted; run 'ejson encrypt', or start its key with '_'");
    } else {
      const plain = open(value, privateKey);
      if (!plain) complain(path, "cannot be decrypted; it is damaged, or was encrypted for another key");
      else {
        setKey(data, name, plain.toString("base64"));
        decrypted.push(plain.toString());
      }
    }
  }
  return { data, decrypted };
}

function secretOf(name: string, spec: Json | undefined, context: Context): Omit<Candidate, "origin"> | undefined {
  const type = textField(spec, "_type");
  const entries = mapField(spec, "data");
  if (!type) context.complain(["_type"], "is missing; 'Opaque' is the usual type");
  else if (/\s/.test(type)) context.complain(["_type"], "has spaces, which no type of Secret has");
  if (!entries) context.complain(["data"], "is missing or is not a map");
  if (!type || !entries) return undefined;
  const { data, decrypted } = openData(entries, context);
  return { value: { apiVersion: "v1", kind: "Secret", metadata: { name }, type, data }, decrypted };
}

/** One Secret for each entry. Throws `InputError` if the file as a whole is unusable, and reports bad entries. */
export async function decryptEjson(
  { value, origin, lineOf }: Candidate,
  options: EjsonKeyOptions & Report,
): Promise<Candidate[]> {
  const failure = (reason: string) => `Decrypting ${origin.source}: ${reason}`;
  const publicKey = textField(value, "_public_key") ?? "";
  const secrets = mapField(value, ROOT);
  if (!KEY_FORMAT.test(publicKey)) throw new InputError(failure("expected '_public_key' to be 64 hexadecimal digits"));
  if (!secrets) throw new InputError(failure(`expected a map '${ROOT}' that holds the Secrets`));
  const key = await findPrivateKey(publicKey, options);
  if ("missing" in key) throw new InputError(failure(key.missing));

  return Object.entries(secrets).flatMap(([name, spec]) => {
    const originOf = (path: string[]) => ({ ...origin, line: lineOf?.([ROOT, name, ...path]) });
    const about = (path: string[], text: string) =>
      at(originOf(path), `Field '${formatFieldPath([ROOT, name, ...path])}' ${text}`);
    for (const field of isObject(spec) ? Object.keys(spec) : []) {
      if (field !== "_type" && field !== "data") options.onWarning?.(about([field], "is ignored"));
    }
    const secret = secretOf(name, spec, { ...key, complain: (path, text) => options.problems.add(about(path, text)) });
    return secret ? [{ ...secret, origin: originOf([]) }] : [];
  });
}
