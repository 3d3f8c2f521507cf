/**
 * Follows js-yaml node by node, for what its result alone cannot tell: lines, repeated keys, the order of merges, and
 * what aliases would cost to expand.
 */
import { YamlError, type YamlWarning } from "./errors.ts";
import { isObject, type Json, type JsonObject, setKey } from "./json.ts";
import { chargeAlias, MAX_DEPTH, type Tally } from "./limits.ts";
import { MERGE_TAG, STANDARD_TAG } from "./schema.ts";

/** The part of js-yaml's parser state that its listener is given. */
type ParserState = {
  input: string;
  position: number;
  line: number;
  kind: string | null;
  tag: string | null;
  result: Json;
};

type Size = { values: number; characters: number; depth: number };

type Node = Size & {
  line: number;
  value: Json;
  children: Node[];
  isMergeKey: boolean;
  /** Whether a colon follows, so that the next node is this key's value. */
  hasValue: boolean;
};

export const UNRENDERED = "'{{ }}' looks like a template that was not rendered; render it first, or quote the value";
export const TOO_DEEP = `nesting is deeper than the limit of ${MAX_DEPTH} levels`;

/** The position of the next token. */
function skipBlanks({ input, position }: ParserState): number {
  while (true) {
    const character = input[position];
    if (character === "#") position = input.indexOf("\n", position);
    else if (character === " " || character === "\n" || character === "\t") position++;
    else return position;
    if (position < 0) return input.length;
  }
}

function followsTrueOrFalse({ input, position }: ParserState): boolean {
  return /(?:true|false)\s*$/i.test(input.slice(Math.max(0, position - 20), position));
}

function* pairsOf({ children }: Node): Generator<[key: Node, value: Node | undefined]> {
  for (let i = 0; i < children.length; i++) yield [children[i], children[i].hasValue ? children[++i] : undefined];
}

export class Outline {
  readonly warnings: YamlWarning[] = [];
  /** If so, the result shares parts and must be copied. */
  hasAliases = false;
  #root?: Node;
  readonly #open: Node[] = [];
  readonly #sizes = new Map<Json, Size>();

  constructor(private readonly firstLine: number, private readonly tally: Tally) {}

  readonly listener = (event: string, parser: unknown): void => {
    const state = parser as ParserState;
    if (event === "open") return this.#enter(state);
    const node = this.#leave(state);
    const parent = this.#open.at(-1);
    if (parent) parent.children.push(node);
    else this.#root = node;
  };

  /** The line of the key or item at `path`, or of the nearest one above it that is written out. */
  lineOf(path: readonly (string | number)[]): number {
    let node = this.#root;
    let line = node?.line ?? this.firstLine;
    for (const step of path) {
      if (!node) break;
      const [key, value] = Array.isArray(node.value)
        ? Array(2).fill(itemAt(node, Number(step)))
        : [...pairsOf(node)].findLast(([key]) => String(key.value) === String(step)) ?? [];
      line = key?.line ?? line;
      node = value;
    }
    return line;
  }

  #enter(state: ParserState): void {
    let line = this.firstLine + state.line;
    for (let i = state.position, end = skipBlanks(state); i < end; i++) if (state.input[i] === "\n") line++;
    this.#open.push({
      line,
      value: null,
      children: [],
      isMergeKey: false,
      hasValue: false,
      values: 1,
      characters: 0,
      depth: 0,
    });
  }

  #leave(state: ParserState): Node {
    const node = this.#open.pop()!;
    const { result, kind, tag } = state;
    // js-yaml reads a scalar or a flow collection as a possible first key, inside the node that it turns out to be.
    if (node.children.length === 1 && Object.is(node.children[0].value, result)) return node.children[0];

    node.value = result;
    node.isMergeKey = tag === MERGE_TAG;
    node.hasValue = state.input[skipBlanks(state)] === ":";
    if (typeof result === "string") node.characters = result.length;
    if (typeof result === "number" && !Number.isFinite(result)) {
      throw new YamlError("JSON has no infinity or NaN; quote the value if it is text", node.line);
    }
    if (tag && tag !== "?" && tag !== "plain" && !tag.startsWith(STANDARD_TAG)) {
      const message = "a tag (text that starts with '!') is ignored; quote the value if the '!' belongs to it";
      this.warnings.push({ line: node.line, message });
    }
    if (node.hasValue && typeof result === "boolean" && !followsTrueOrFalse(state)) {
      this.warnings.push({ line: node.line, message: `an unquoted key is read as '${result}'; quote it to keep it` });
    }
    if (kind === null && result !== null) this.#finishAlias(node);
    else if (typeof result === "object" && result !== null) this.#finishCollection(node);
    return node;
  }

  #finishAlias(node: Node): void {
    if (typeof node.value === "object") {
      const size = this.#sizes.get(node.value);
      if (!size) throw new YamlError("an alias refers to a value that contains it", node.line);
      ({ values: node.values, characters: node.characters, depth: node.depth } = size);
      if (this.#open.length + size.depth > MAX_DEPTH) throw new YamlError(TOO_DEEP, node.line);
      this.hasAliases = true;
    }
    chargeAlias(this.tally, node);
  }

  #finishCollection(node: Node): void {
    for (const child of node.children) {
      node.values += child.values;
      node.characters += child.characters;
      node.depth = Math.max(node.depth, child.depth + 1);
    }
    this.#sizes.set(node.value, node);
    if (!isObject(node.value)) return;

    const seen = new Set<string>();
    let merges = false;
    for (const [key] of pairsOf(node)) {
      checkKey(key);
      const name = String(key.value);
      if (name[0] === "\xa0") {
        this.warnings.push({
          line: key.line,
          message: "no-break spaces (U+00A0) do not indent, and are part of the key",
        });
      }
      if (key.isMergeKey) merges = true;
      else if (seen.has(name)) {
        const advice = name === "kind" && this.#open.length === 0
          ? "; if this starts another object, put '---' before it"
          : "";
        this.warnings.push({ line: key.line, message: `key '${name}' is repeated, and the last value wins${advice}` });
      } else seen.add(name);
    }
    if (merges) mergeInOrder(node, node.value);
  }
}

function itemAt({ value, children }: Node, index: number): Node | undefined {
  // An empty item has no node, and then positions say nothing.
  return (value as Json[]).length === children.length ? children[index] : undefined;
}

function checkKey({ value, line }: Node): void {
  if (isObject(value)) throw new YamlError(UNRENDERED, line);
  if (Array.isArray(value)) throw new YamlError("a list cannot be a key; quote it if it is text", line);
}

/** In kubectl a merge overrides the keys written before it. In js-yaml it does not. */
function mergeInOrder(node: Node, map: JsonObject): void {
  for (const [key, item] of pairsOf(node)) {
    const value = item?.value ?? null;
    if (!key.isMergeKey) {
      setKey(map, String(key.value), value);
      continue;
    }
    for (const source of Array.isArray(value) ? value.toReversed() : [value]) {
      if (!isObject(source)) throw new YamlError("'<<' needs a map or a list of maps", key.line);
      for (const name of Object.keys(source)) setKey(map, name, source[name]!);
    }
  }
}
