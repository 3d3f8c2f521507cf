import { InputError } from "../../base/errors.ts";
import type { ObjectName, ResourceType } from "../cluster.ts";

/**
 * One segment of a path. A few names are refused, since escaping is not enough: the server decodes a path before it
 * splits and cleans it, so they would address another object, a subresource or a whole collection. No object can have
 * such a name.
 */
function segment(what: string, text: string): string {
  if (text === "") throw new InputError(`${what} may not be empty`);
  if (text === "." || text === "..") throw new InputError(`invalid ${what} "${text}": may not be '${text}'`);
  const [forbidden] = /[/%]/.exec(text) ?? [];
  if (forbidden) throw new InputError(`invalid ${what} ${JSON.stringify(text)}: may not contain '${forbidden}'`);
  return encodeURIComponent(text.toWellFormed());
}

export function groupVersionPath(apiVersion: string): string {
  const parts = apiVersion.split("/").map((part) => segment("apiVersion", part));
  if (parts.length > 2) throw new InputError(`invalid apiVersion ${JSON.stringify(apiVersion)}`);
  return `${parts.length === 1 ? "/api" : "/apis"}/${parts.join("/")}`;
}

/** Without a namespace, this is the collection across all of them. */
export function collectionPath(type: ResourceType, namespace?: string): string {
  const scope = type.namespaced && namespace ? `/namespaces/${segment("namespace", namespace)}` : "";
  return `${groupVersionPath(type.apiVersion)}${scope}/${segment("resource", type.plural)}`;
}

/** The collection that holds, or will hold, one object. */
export function homePath(type: ResourceType, namespace?: string): string {
  if (type.namespaced && !namespace) throw new InputError(`a ${type.kind} needs a namespace`);
  return collectionPath(type, namespace);
}

export function objectPath(type: ResourceType, { namespace, name }: Partial<ObjectName>): string {
  return `${homePath(type, namespace)}/${segment("resource name", name ?? "")}`;
}

/** A query string, with its `?`, of the parameters that are set. */
export function query(parameters: Record<string, string | number | boolean | undefined>): string {
  let text = "";
  for (const name in parameters) {
    const value = parameters[name];
    if (value === undefined || value === "" || value === false) continue;
    text += `${text ? "&" : "?"}${name}=${encodeURIComponent(String(value).toWellFormed())}`;
  }
  return text;
}
