// Rewrites the references from one object to another that is renamed, as a versioned ConfigMap is.
import { isObject, type Json, type JsonObject } from "../base/json.ts";
import { readYamlValue } from "../yaml/read.ts";
import { writeYaml } from "../yaml/write.ts";
import { append } from "../base/collections.ts";
import { InputError, messageOf } from "../base/errors.ts";
import { textField } from "../resource/fields.ts";
import { ANNOTATION } from "../resource/names.ts";
import { replaceAt } from "../resource/path.ts";
import { describe, type Resource, withAnnotations } from "../resource/resource.ts";
import type { Config } from "../rules/config.ts";
import { matchesAny } from "../rules/matchers.ts";

/** References to `target` by its present name are to be changed to `name`. */
export type Renaming = { target: Resource; name: string };

type ByName = Map<string, Renaming[]>;

function byName(renamings: readonly Renaming[]): ByName {
  const index: ByName = new Map();
  for (const renaming of renamings) append(index, renaming.target.metadata.name ?? "", renaming);
  return index;
}

/** A reference with no namespace means that of the object that contains it, unless either object is cluster-scoped. */
function renamed(reference: JsonObject, options: { index: ByName; holder: Resource; nameKey: string }): JsonObject {
  const { index, holder, nameKey } = options;
  const namespace = textField(reference, "namespace") || holder.metadata.namespace;
  const match = index.get(textField(reference, nameKey) ?? "")?.find(({ target }) =>
    (!namespace || !target.metadata.namespace || namespace === target.metadata.namespace) &&
    (reference.kind ?? target.kind) === target.kind &&
    (reference.apiVersion ?? target.apiVersion) === target.apiVersion
  );
  return match ? { ...reference, [nameKey]: match.name } : reference;
}

/** Makes the function that rewrites an object's references, at the template rules' paths and in its annotations. */
export function referenceRewriter(renamings: readonly Renaming[], config: Config): (holder: Resource) => Resource {
  if (renamings.length === 0) return (holder) => holder;
  const rules = config.templateRules.map((rule) => ({
    references: rule.affectedResources.objectReferences,
    index: byName(renamings.filter(({ target }) => matchesAny(rule.resourceMatchers, target))),
  })).filter(({ index }) => index.size > 0);
  const everything = byName(renamings);

  return (holder) => {
    let result = holder;
    for (const { references, index } of rules) {
      for (const { resourceMatchers, path, nameKey = "name" } of references) {
        if (!matchesAny(resourceMatchers, holder)) continue;
        result = replaceAt(result, path, (at) => isObject(at) ? renamed(at, { index, holder, nameKey }) : at);
      }
    }
    for (const [name, text] of Object.entries(holder.metadata.annotations ?? {})) {
      if (name !== ANNOTATION.explicitRef && !name.startsWith(`${ANNOTATION.explicitRef}.`)) continue;
      const reference = parseExplicit(text, `annotation '${name}' on resource '${describe(holder)}'`);
      const current = renamed(reference, { index: everything, holder, nameKey: "name" });
      // Carvel kapp rewrites every explicit reference once any template rule applies, and `original` has to match.
      if (rules.length > 0 || current !== reference) result = withAnnotations(result, { [name]: writeYaml(current) });
    }
    return result;
  };
}

function parseExplicit(text: string, place: string): JsonObject {
  let reference: Json;
  try {
    reference = readYamlValue(text);
  } catch (error) {
    throw new InputError(`Parsing ${place}: ${messageOf(error)}`);
  }
  if (isObject(reference) && ["apiVersion", "kind", "name"].every((key) => textField(reference, key))) return reference;
  throw new InputError(`Expected ${place} to be a map with non-empty 'apiVersion', 'kind' and 'name'`);
}
