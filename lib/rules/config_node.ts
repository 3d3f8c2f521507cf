import { InputError } from "../base/errors.ts";
import { isObject, type Json } from "../base/json.ts";

/** Finds a map's field, whatever its case. */
export type Fields = (name: string) => ConfigNode;

/** A value in a Config document that knows its place, so that every complaint can name it. Null counts as absent. */
export class ConfigNode {
  readonly value: Json | undefined;
  readonly #place: string;
  readonly #unknownFields: string[];

  /** `unknownFields` collects the places of fields that no reader asked for. */
  constructor(value: Json | undefined, { place = "", unknownFields }: { place?: string; unknownFields: string[] }) {
    this.value = value ?? undefined;
    this.#place = place;
    this.#unknownFields = unknownFields;
  }

  get present(): boolean {
    return this.value !== undefined;
  }

  expected(what: string): InputError {
    return new InputError(`Expected ${this.#place} ${what}`);
  }

  #child(value: Json | undefined, step: string): ConfigNode {
    const place = (this.#place + step).replace(/^\./, "");
    return new ConfigNode(value, { place, unknownFields: this.#unknownFields });
  }

  /** A map's entries under the keys as written; none if absent. */
  entries(): [string, ConfigNode][] {
    const map = this.value ?? {};
    if (!isObject(map)) throw this.expected("to be a map");
    return Object.entries(map).map(([key, value]) => [key, this.#child(value, `.${key}`)]);
  }

  /** Reads a map of known fields. Those that `read` does not ask for are reported as unknown. */
  fields<T>(read: (field: Fields) => T): T {
    const written = new Map<string, ConfigNode>();
    for (const [key, node] of this.entries()) {
      if (written.has(key.toLowerCase())) throw node.expected("to be given once, but it is repeated in another case");
      written.set(key.toLowerCase(), node);
    }
    const unread = new Set(written.values());
    const result = read((name) => {
      const node = written.get(name.toLowerCase()) ?? this.#child(undefined, `.${name}`);
      unread.delete(node);
      return node;
    });
    for (const node of unread) this.#unknownFields.push(node.#place);
    return result;
  }

  /** A list's items; none if absent. */
  list<T>(read: (item: ConfigNode) => T): T[] {
    const items = this.value ?? [];
    if (!Array.isArray(items)) throw this.expected("to be a list");
    return items.map((item, index) => read(this.#child(item, `[${index}]`)));
  }

  /** A scalar as text, as Carvel kapp reads one; empty if absent. */
  text(): string {
    if (typeof this.value === "object") throw this.expected("to be a string");
    return String(this.value ?? "");
  }

  requiredText(): string {
    const text = this.text();
    if (text === "") throw this.expected("to be a non-empty string");
    return text;
  }

  oneOf<T extends string>(choices: readonly T[]): T {
    const text = this.text();
    const choice = choices.find((candidate) => candidate === text);
    if (choice === undefined) throw this.expected(`to be one of ${choices.join(", ")}, but was '${text}'`);
    return choice;
  }

  flag(): boolean | undefined {
    if (this.value === undefined || typeof this.value === "boolean") return this.value;
    throw this.expected("to be true or false");
  }

  optional<T>(read: (node: ConfigNode) => T): T | undefined {
    return this.present ? read(this) : undefined;
  }

  /** The text, once `parse` has accepted it. */
  textParsedBy(parse: (text: string) => unknown): string {
    const text = this.requiredText();
    try {
      parse(text);
    } catch (error) {
      throw error instanceof InputError ? this.expected(`to be valid: ${error.message}`) : error;
    }
    return text;
  }
}
