/** Turns what the parser finds into JSON as kubectl does: tags, keys, merges and aliases. It also bounds their cost. */
import { YamlError, type YamlWarning } from "./errors.ts";
import { clone, isObject, type Json, type JsonObject, setKey } from "../base/json.ts";
import { chargeAlias, MAX_DEPTH, type Tally } from "./limits.ts";
import { keyName, resolvePlain, resolveTagged, standardTag } from "./scalars.ts";
import { BAD_TAG, UNRENDERED } from "./syntax_error.ts";

export type Node<Value = Json> = {
  value: Value;
  line: number;
  /** A scalar's text, before it was given a type. */
  text?: string;
  isMergeKey?: boolean;
  /** The keys of a map that came from a merge, and may therefore be written again. */
  merged?: Set<string>;
};

/** It has no node until the end of its value has been read. */
type Anchor = { node?: Node };

export type Properties = { anchor?: Anchor; tag?: string };

/** The line of each key or item, by the map or list that holds it. */
export type Lines = Map<Json | undefined, Map<string, number>>;

/** No `%TAG` directive survives the split at `---`, so a handle such as `!e!` is never defined. */
const MALFORMED_TAG = /^![\w-]+!|^!!$|^!<[^>]*$|[{}]/;
const TOO_DEEP = `nesting is deeper than the limit of ${MAX_DEPTH} levels`;

export class Builder {
  readonly warnings: YamlWarning[] = [];
  readonly #anchors = new Map<string, Anchor>();
  #depth = 0;

  /** `lines` is filled in if it is given. */
  constructor(private readonly tally: Tally, private readonly lines?: Lines) {}

  plain(text: string, line: number): Node {
    const value = resolvePlain(text);
    return { value: value === undefined ? text : value, line, text, isMergeKey: text === "<<" };
  }

  text(text: string, line: number): Node {
    return { value: text, line, text, isMergeKey: false };
  }

  hasAnchor(name: string): boolean {
    return this.#anchors.has(name);
  }

  openAnchor(name: string): Anchor {
    const anchor = {};
    this.#anchors.set(name, anchor);
    return anchor;
  }

  /** A copy of the anchor's value, made only after checking that it fits the size limits. */
  alias(name: string, line: number): Node {
    const anchor = this.#anchors.get(name);
    if (!anchor) throw new YamlError("an alias has no anchor; quote the value if the '*' belongs to it", line);
    if (!anchor.node) throw new YamlError("an alias refers to a value that contains it", line);
    const cost = { values: 0, characters: 0, line };
    const measure = (value: Json | undefined, depth: number): void => {
      cost.values++;
      if (typeof value === "string") cost.characters += value.length;
      if (typeof value !== "object" || value === null) return;
      if (depth >= MAX_DEPTH) throw new YamlError(TOO_DEEP, line);
      if (!Array.isArray(value)) { for (const key of Object.keys(value)) measure(key, depth); }
      for (const item of Object.values(value)) measure(item, depth + 1);
    };
    measure(anchor.node.value, this.#depth);
    chargeAlias(this.tally, cost);
    return { value: clone(anchor.node.value), line, text: anchor.node.text };
  }

  /** Gives `tag` back, if it is well formed. */
  checkTag(tag: string, line: number): string {
    if (MALFORMED_TAG.test(tag)) throw new YamlError(BAD_TAG, line);
    const message = "a tag (text that starts with '!') is ignored; quote the value if the '!' belongs to it";
    if (!standardTag(tag)) this.warnings.push({ line, message });
    return tag;
  }

  /** Gives a node its tag and its anchor. */
  finish(node: Node, properties: Properties | undefined): Node {
    if (properties?.tag) this.#applyTag(node, properties.tag);
    if (properties?.anchor) properties.anchor.node = node;
    return node;
  }

  openList(line: number): Node<Json[]> {
    return this.#open([], line);
  }

  openMap(line: number): Node<JsonObject> {
    return this.#open({}, line);
  }

  close(collection: Node): Node {
    this.#depth--;
    return collection;
  }

  addItem({ value: list }: Node<Json[]>, item: Node): void {
    this.lines?.get(list)?.set(String(list.length), item.line);
    list.push(valueOf(item));
  }

  addEntry(map: Node<JsonObject>, key: Node, item: Node): void {
    if (key.isMergeKey) return this.#merge(map, item.value, key.line);
    const name = this.#nameOf(key);
    if (Object.hasOwn(map.value, name) && !map.merged?.delete(name)) {
      const advice = name === "kind" && this.#depth === 1 ? "; if this starts another object, put '---' before it" : "";
      this.#warn(key, `key '${name}' is repeated, and the last value wins${advice}`);
    }
    this.lines?.get(map.value)?.set(name, key.line);
    setKey(map.value, name, valueOf(item));
  }

  #open<Value extends Json>(value: Value, line: number): Node<Value> {
    if (++this.#depth > MAX_DEPTH) throw new YamlError(TOO_DEEP, line);
    this.lines?.set(value, new Map());
    return { value, line };
  }

  #warn({ line }: Node, message: string): void {
    this.warnings.push({ line, message });
  }

  #applyTag(node: Node, tag: string): void {
    const type = standardTag(tag);
    if (node.text === undefined) return;
    const value = resolveTagged(node.text, type);
    if (value === undefined) throw new YamlError(BAD_TAG, node.line);
    node.value = value;
    node.isMergeKey = node.text === "<<" && (tag === "!" || type === "merge");
  }

  #nameOf(key: Node): string {
    const { value, text = "", line } = key;
    if (typeof value === "string") {
      if (value[0] === "\xa0") this.#warn(key, "no-break spaces (U+00A0) do not indent, and are part of the key");
      return value;
    }
    if (isObject(value)) throw new YamlError(UNRENDERED, line);
    if (Array.isArray(value)) throw new YamlError("a list cannot be a key; quote it if it is text", line);
    if (typeof value === "boolean" && text.toLowerCase() !== String(value)) {
      this.#warn(key, `an unquoted key is read as '${value}'; quote it to keep it`);
    }
    return keyName(value, text);
  }

  /** A merge overrides the keys written before it, and of several merged maps the first wins. */
  #merge(map: Node<JsonObject>, sources: Json, line: number): void {
    for (const source of Array.isArray(sources) ? sources.toReversed() : [sources]) {
      if (!isObject(source)) throw new YamlError("'<<' needs a map or a list of maps", line);
      for (const name of Object.keys(source)) {
        if (!Object.hasOwn(map.value, name)) (map.merged ??= new Set()).add(name);
        setKey(map.value, name, source[name]!);
      }
    }
  }
}

export function valueOf({ value, line }: Node): Json {
  if (typeof value !== "number" || Number.isFinite(value)) return value;
  throw new YamlError("JSON has no infinity or NaN; quote the value if it is text", line);
}
