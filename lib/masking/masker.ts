import { mapField } from "../resource/fields.ts";
import { ANNOTATION } from "../resource/names.ts";
import { replaceAt, valuesAt } from "../resource/path.ts";
import { annotation, type Resource, withAnnotations } from "../resource/resource.ts";
import type { Config, PathRule } from "../rules/config.ts";
import { matchingRules } from "../rules/matchers.ts";
import { isObject, type Json, type JsonObject, parseJson, stringifyJson } from "../base/json.ts";
import { KUBECTL_LAST_APPLIED } from "../diff/foreign_fields.ts";
import { sortKeys } from "../diff/key_order.ts";
import { mapScalars } from "../diff/map_scalars.ts";
import { isSecret } from "../diff/secret_data.ts";
import { decodedText, formsOf, isWorthHiding, linesOf } from "./secret_forms.ts";
import { TextFinder } from "./text_finder.ts";

/** Annotations that hold a copy of their object as JSON. */
const COPIES = [KUBECTL_LAST_APPLIED, ANNOTATION.original];

/** Annotations in which old releases of Carvel kapp left a diff of their object. */
const DIFFS = [ANNOTATION.originalDiff, ANNOTATION.originalDiffFull];

const SECRET_FIELDS = ["apiVersion", "kind", "metadata", "type", "immutable", "data", "stringData"];

const HIDDEN_IN_TEXT = "(value not shown)";

function copyIn(resource: Resource, name: string): JsonObject | undefined {
  try {
    return mapField(parseJson(annotation(resource, name) ?? "null"));
  } catch {
    return undefined;
  }
}

function scalarsIn(value: Json | undefined): string[] {
  if (value === undefined || value === null) return [];
  return typeof value === "object" ? Object.values(value).flatMap(scalarsIn) : [String(value)];
}

/**
 * Keeps secret values out of output. One instance serves a whole run, so that equal values get the same numbered
 * placeholder. Short and common values, and those that are also the name of an object or namespace, are hidden only
 * where a mask rule points.
 */
export class Masker {
  readonly #rules: PathRule[];
  readonly #numbers = new Map<string, number>();
  readonly #names = new Set<string>();
  readonly #secrets = new Set<string>();
  readonly #inObjects = new TextFinder();
  readonly #inText = new TextFinder();
  readonly #seen = new WeakSet<Resource>();
  #unread: Resource[] = [];

  constructor(config: Config) {
    this.#rules = config.diffMaskRules;
  }

  /** Remembers the object's masked values. The work is put off until something has to be hidden. */
  learn(resource: Resource): void {
    if (this.#seen.has(resource)) return;
    this.#seen.add(resource);
    this.#names.add(resource.metadata.name ?? "").add(resource.metadata.namespace ?? "");
    if (this.#rulesFor(resource).length > 0) this.#unread.push(resource);
  }

  /** Remembers plain values that are secret wherever they are, such as those that were decrypted. */
  learnValues(values: string[]): void {
    for (const value of values) {
      const decoded = decodedText(value);
      this.#remember(value);
      if (decoded !== undefined) this.#remember(decoded);
    }
  }

  /** The object for display. Numbers are given in the order of first sight, so mask a diff's old side first. */
  resource(resource: Resource): Resource {
    this.learn(resource);
    this.#catchUp();
    const rules = this.#rulesFor(resource);
    const masked = rules.length > 0 ? this.#withCopiesMasked(this.#numbered(resource, rules), rules) : resource;
    if (this.#secrets.size === 0) return masked;

    const { apiVersion, kind, metadata: { labels, annotations, ...identifying }, ...body } = masked;
    const { metadata, ...shown } = this.#scrubbed({ ...body, metadata: { labels, annotations } });
    const shownMetadata = Object.entries(metadata as JsonObject).filter(([, value]) => value !== undefined);
    return { apiVersion, kind, metadata: { ...identifying, ...Object.fromEntries(shownMetadata) }, ...shown };
  }

  /** A message or log line without the values learnt so far. */
  text(text: string): string {
    this.#catchUp();
    return this.#inText.replace(text, { by: () => HIDDEN_IN_TEXT, except: this.#names });
  }

  /** A Secret's values are as secret under a misspelt key, such as `stringdata`, as under the right one. */
  #rulesFor(resource: Resource): PathRule[] {
    const rules = matchingRules(this.#rules, resource);
    if (!isSecret(resource)) return rules;
    const strays = Object.keys(resource).filter((key) => !SECRET_FIELDS.includes(key));
    return [...rules, ...strays.map((key) => ({ resourceMatchers: [], path: [key] }))];
  }

  #remember(value: string): void {
    if (this.#secrets.has(value) || !isWorthHiding(value)) return;
    this.#secrets.add(value);
    const forms = new Set(formsOf(value));
    for (const form of forms) this.#inObjects.add(form);
    for (const form of [...forms, ...linesOf(value)]) this.#inText.add(form);
  }

  #catchUp(): void {
    for (const resource of this.#unread.splice(0)) {
      const copies = [resource, ...COPIES.map((name) => copyIn(resource, name) ?? {})];
      for (const { path } of this.#rulesFor(resource)) {
        const isEncoded = path[0] === (isSecret(resource) ? "data" : "binaryData");
        for (const value of scalarsIn(copies.flatMap((copy) => valuesAt(copy, path)))) {
          this.#remember((isEncoded ? decodedText(value) : undefined) ?? value);
        }
      }
    }
  }

  #placeholder(value: Json): string {
    const key = stringifyJson(value);
    if (!this.#numbers.has(key)) this.#numbers.set(key, this.#numbers.size + 1);
    return `<-- value not shown (#${this.#numbers.get(key)})`;
  }

  #numbered<T extends JsonObject>(object: T, rules: PathRule[]): T {
    const mask = (value: Json): Json => {
      if (!isObject(value)) return value === null ? null : this.#placeholder(value);
      return Object.fromEntries(
        sortKeys(Object.keys(value)).map((key) => [key, this.#placeholder(value[key] ?? null)]),
      );
    };
    const paths = new Map(rules.map(({ path }) => [stringifyJson(path), path]));
    return paths.values().reduce((result, path) => replaceAt(result, path, mask), object);
  }

  /** Even short values are hidden in an object's own copies, and a copy that cannot be read is hidden whole. */
  #withCopiesMasked(resource: Resource, rules: PathRule[]): Resource {
    for (const name of [...COPIES, ...DIFFS]) {
      const text = annotation(resource, name);
      if (!text) continue;
      const copy = COPIES.includes(name) ? copyIn(resource, name) : undefined;
      const nestsCopy = COPIES.some((inner) => mapField(copy, "metadata", "annotations")?.[inner] !== undefined);
      const masked = copy && !nestsCopy ? stringifyJson(this.#numbered(copy, rules)) : this.#placeholder(text);
      resource = withAnnotations(resource, { [name]: masked });
    }
    return resource;
  }

  #scrubbed(object: JsonObject): JsonObject {
    const options = { by: (found: string) => this.#placeholder(found), except: this.#names };
    return mapScalars(object, (value) => {
      if (typeof value === "string") return this.#inObjects.replace(value, options);
      return this.#secrets.has(String(value)) ? this.#placeholder(String(value)) : value;
    }) as JsonObject;
  }
}
