/**
 * YAML's grammar as go-yaml v2, the library behind kubectl, has it. JavaScript's libraries follow YAML 1.2, which reads
 * some of the same text differently and refuses much else. `deno task yaml-fuzz` compares this reader with kubectl.
 *
 * `indent` is always the column of the enclosing block's keys or dashes.
 */
import type { Builder, Node, Properties } from "./builder.ts";
import { type Cursor, isWhite } from "./cursor.ts";
import { YamlError } from "./errors.ts";
import { blockScalar, plainScalar, quotedScalar } from "./scalar_styles.ts";
import { TABS } from "./syntax_error.ts";

const NAME = /[\w-]+(?=[ \t\n?:,\]}])/y;
const LONG_NAME = /[^ \t\n,[\]{}]+/y;
const ALIASES = /(?<=\*)[^ \t\n,[\]{}]+/g;
const TAG = /!(?:<[^ \t\n>]+>|[^ \t\n]*)/y;
const NOT_PLAIN = ",]}#&!|>%@`";

const BAD_ENTRY = "bad indentation of a mapping entry";
const BAD_ITEM = "bad indentation of a sequence entry";

export class Parser {
  #aliasNames?: Set<string>;

  /** `watch` is called around the reading of each node that is not a block of keys or dashes. */
  constructor(
    private readonly cursor: Cursor,
    private readonly builder: Builder,
    private readonly watch?: (read: () => Node) => Node,
  ) {}

  /**
   * kubectl ignores whatever follows the first value. That is an error here, since an ignored object would be pruned.
   */
  document(): Node {
    const node = this.#block(-1, "item");
    this.cursor.skipToToken();
    if (!this.cursor.atEnd) this.cursor.fail("the end of the document or a '---' is expected");
    return node;
  }

  /**
   * The node after `key:`, after a dash, or after the `?` or `:` of an explicit entry. Only after `key:` can no block
   * start on the same line, and only after a dash can no list stand at `indent` itself.
   */
  #block(indent: number, place: "value" | "item" | "explicit"): Node {
    const { cursor, builder } = this;
    const start = cursor.line;
    // Properties on lines of their own belong to the whole node. Those on a first key's line belong to that key.
    let outer: Properties | undefined;
    while (true) {
      cursor.skipToToken();
      const { line, column, isFirstOnLine, hasTab } = cursor;
      const isOutside = cursor.atEnd || (isFirstOnLine && cursor.indent <= indent);
      if (isOutside && !(cursor.indent === indent && this.#mayStandAtIndent(place))) {
        return builder.finish(builder.plain("", start), outer);
      }
      let mayStartBlock = isFirstOnLine || place !== "value";
      const isList = cursor.atMark("-");
      let key: Node | undefined;
      if (!isList && !cursor.atMark("?")) {
        const inner = this.#properties(false);
        if (inner && cursor.character === "\n") {
          outer = this.#joined(outer, inner);
          continue;
        }
        if (cursor.character === "|" || cursor.character === ">") {
          return builder.finish(this.#blockScalar(indent), this.#joined(outer, inner));
        }
        const node = this.#inline(indent);
        if (!this.#atColon(line)) return builder.finish(node, this.#joined(outer, inner));
        key = builder.finish(node, inner);
        // kubectl refuses `a: &x b: c`, but kapp has always read it as a map within a map.
        if (inner) mayStartBlock = true;
      }
      if (!mayStartBlock) cursor.fail(key ? "a value cannot hold ': '; quote it, or start a new line" : BAD_ITEM);
      if (isFirstOnLine && hasTab) throw new YamlError(TABS, line);
      return builder.finish(isList ? this.#blockList(column) : this.#blockMap(column, key), outer);
    }
  }

  #mayStandAtIndent(place: string): boolean {
    const { cursor } = this;
    return cursor.character === "|" || cursor.character === ">" || (place !== "item" && cursor.atMark("-"));
  }

  /** Whether a colon makes a key of the node that began on `line`. */
  #atColon(line: number): boolean {
    this.cursor.skipSpaces();
    return this.cursor.line === line && this.cursor.atMark(":");
  }

  /** Moves on to the next entry of the block at `column`, if it has one. */
  #atEntry(column: number, complaint: string): boolean {
    const { cursor } = this;
    cursor.skipToToken();
    if (cursor.atEnd) return false;
    if (cursor.isFirstOnLine && cursor.hasTab) throw new YamlError(TABS, cursor.line);
    if (!cursor.isFirstOnLine || cursor.indent > column) cursor.fail(complaint);
    return cursor.indent === column;
  }

  #blockList(column: number): Node {
    const { cursor, builder } = this;
    const list = builder.openList(cursor.line);
    do {
      cursor.position++;
      builder.addItem(list, this.#block(column, "item"));
    } while (this.#atEntry(column, BAD_ITEM) && cursor.atMark("-"));
    return builder.close(list);
  }

  /** `first` is the first key, if it has been read. */
  #blockMap(column: number, first: Node | undefined): Node {
    const { cursor, builder } = this;
    const map = builder.openMap(cursor.line);
    do {
      if (!first && cursor.atMark("?")) {
        cursor.position++;
        const key = this.#block(column, "explicit");
        const hasValue = this.#atEntry(column, BAD_ENTRY) && cursor.atMark(":") && cursor.take(":");
        builder.addEntry(map, key, hasValue ? this.#block(column, "explicit") : builder.plain("", key.line));
      } else {
        const key = first ?? this.#blockKey(column);
        cursor.position++;
        builder.addEntry(map, key, this.#block(column, "value"));
      }
      first = undefined;
    } while (this.#atEntry(column, BAD_ENTRY));
    return builder.close(map);
  }

  #blockKey(indent: number): Node {
    const { cursor } = this;
    const { line } = cursor;
    if (cursor.atMark("-")) cursor.fail(BAD_ITEM);
    const properties = this.#properties(false);
    const key = this.#inline(indent);
    if (!this.#atColon(line)) cursor.fail("a key must be followed by ': ' on the same line", line);
    return this.builder.finish(key, properties);
  }

  #blockScalar(indent: number): Node {
    const { line } = this.cursor;
    const read = () => this.builder.text(blockScalar(this.cursor, indent), line);
    return this.watch ? this.watch(read) : read();
  }

  /** An alias, a collection in brackets, or a scalar that is plain or quoted. Inside brackets there is no `indent`. */
  #inline(indent: number | undefined): Node {
    return this.watch ? this.watch(() => this.#readInline(indent)) : this.#readInline(indent);
  }

  #readInline(indent: number | undefined): Node {
    const { cursor, builder } = this;
    const { line, character } = cursor;
    const inFlow = indent === undefined;
    if (character === '"' || character === "'") return builder.text(quotedScalar(cursor), line);
    if (character === "[" || character === "{") return this.#flowCollection();
    if (character === "*") return builder.alias(this.#name((name) => builder.hasAnchor(name)), line);
    const isEmpty = isWhite(character) || cursor.atMark(":") || (inFlow && ",]}".includes(character!));
    if (isEmpty) return builder.plain("", line);
    if (NOT_PLAIN.includes(character!) || cursor.atMark("-") || cursor.atMark("?")) {
      cursor.fail("a value that starts with a punctuation mark must be quoted");
    }
    return builder.plain(plainScalar(cursor, indent), line);
  }

  #flowCollection(): Node {
    const { cursor, builder } = this;
    const { line } = cursor;
    const list = cursor.text[cursor.position++] === "[" ? builder.openList(line) : undefined;
    const map = list ? undefined : builder.openMap(line);
    const end = list ? "]" : "}";
    for (cursor.skipToToken(); !cursor.take(end); cursor.skipToToken()) {
      if (cursor.atEnd) cursor.fail("unexpected end of the stream within a flow collection");
      if (cursor.character === ",") cursor.fail("a value is expected before the comma");
      const isExplicit = cursor.take("?");
      const first = this.#flowNode("first");
      const hasColon = cursor.take(":");
      if (list && !hasColon && !isExplicit) builder.addItem(list, first);
      else {
        const holder = map ?? builder.openMap(first.line);
        builder.addEntry(holder, first, hasColon ? this.#flowNode("value") : builder.plain("", first.line));
        if (list) builder.addItem(list, builder.close(holder));
      }
      if (cursor.take(",") || cursor.character === end || cursor.atEnd) continue;
      cursor.fail(`a comma or '${end}' is expected, to go on from the bracket on line ${line}`);
    }
    return builder.close((list ?? map)!);
  }

  #flowNode(place: "first" | "value"): Node {
    const { cursor, builder } = this;
    cursor.skipToToken();
    const properties = this.#properties(true);
    // kubectl refuses `[:80]`, which is text here, but it reads `[!!str :80]` as an entry with an empty key.
    const isEmptyKey = place === "first" && properties?.tag && cursor.character === ":";
    const node = isEmptyKey ? builder.plain("", cursor.line) : this.#inline(undefined);
    cursor.skipToToken();
    return builder.finish(node, properties);
  }

  /** The anchor and the tag that are next. Outside brackets, only those on this line. */
  #properties(inFlow: boolean): Properties | undefined {
    const { cursor } = this;
    let properties: Properties | undefined;
    while (cursor.character === "&" || cursor.character === "!") {
      const next = cursor.character === "&"
        ? { anchor: this.builder.openAnchor(this.#name((name) => this.#isAliased(name))) }
        : { tag: this.builder.checkTag(cursor.match(TAG), cursor.line) };
      properties = this.#joined(properties, next);
      if (inFlow) cursor.skipToToken();
      else cursor.skipComment();
    }
    return properties;
  }

  #joined(a: Properties | undefined, b: Properties | undefined): Properties | undefined {
    if (!a || !b) return a ?? b;
    if ((a.anchor && b.anchor) || (a.tag && b.tag)) this.cursor.fail("a value has two anchors or two tags");
    return { ...a, ...b };
  }

  /**
   * The name after `&` or `*`. kubectl's names are letters, digits, `_` and `-`, so `*a: 1` has an alias for its key.
   * YAML 1.2 allows more, and such a longer name counts where kubectl could not read it, or where it `isUsed`.
   */
  #name(isUsed: (name: string) => boolean): string {
    const { cursor } = this;
    const start = ++cursor.position;
    const short = cursor.match(NAME);
    const long = short + cursor.match(LONG_NAME);
    if (long === "") cursor.fail("a value that starts with '&' or '*' must be quoted");
    const name = short === "" || (short !== long && isUsed(long)) ? long : short;
    cursor.position = start + name.length;
    return name;
  }

  #isAliased(name: string): boolean {
    return (this.#aliasNames ??= new Set(this.cursor.text.match(ALIASES))).has(name);
  }
}
