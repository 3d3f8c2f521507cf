/** YAML as go-yaml v2 writes it. Carvel kapp hashes these bytes, so none of them may change. */
import type { Json, JsonObject } from "../base/json.ts";
import { compareKeys } from "./key_order.ts";
import { formatDouble } from "./scalars.ts";
import { writeString } from "./write_string.ts";

type Style = {
  /** Whether whole numbers are written as Go writes a float64: `1e+06`. */
  doubles: boolean;
  rawSeparators: boolean;
};

const DISPLAY: Style = { doubles: false, rawSeparators: false };
const HASHED: Style = { doubles: false, rawSeparators: true };
const HASHED_DOUBLES: Style = { doubles: true, rawSeparators: true };

const SIMPLE_KEY_BYTES = 128;
const KEY_PLACE = { column: -Infinity, indent: 0, rawSeparators: false };
const CACHED_KEYS = 10_000;

/** The same few keys recur in every object, and choosing a style is the costly part of writing one. */
const keyCache = new Map<string, string>();

/** The key as written before its colon, or `undefined` if it needs the `? key` form. */
function simpleKey(key: string): string | undefined {
  let written = keyCache.get(key);
  if (written !== undefined) return written;
  if (/[\n\r\x85\u2028\u2029]/.test(key)) return undefined;
  if (key.length * 3 > SIMPLE_KEY_BYTES && new TextEncoder().encode(key).length > SIMPLE_KEY_BYTES) return undefined;
  written = writeString(key, KEY_PLACE).slice(0, -1);
  if (keyCache.size < CACHED_KEYS) keyCache.set(key, written);
  return written;
}

function formatNumber(value: number | bigint, doubles: boolean): string {
  if (!doubles && (typeof value === "bigint" || (Number.isInteger(value) && Math.abs(value) < 2 ** 63))) {
    return String(value);
  }
  return formatDouble(Number(value));
}

/** Every method takes `indent`, the column of the owning key or dash, and leaves `text` at the start of a line. */
class Writer {
  text = "";

  constructor(public style: Style) {}

  /** A value after `- `, `: ` or nothing, where a collection starts on the same line. */
  item(value: Json, indent: number): void {
    if (Array.isArray(value)) this.list(value, indent + 2);
    else if (typeof value === "object" && value !== null) this.map(value, presentKeys(value), indent + 2);
    else this.scalar(value, indent + 2, Math.max(indent + 2, 2));
  }

  /** A value after `key:`, which ends at `column`. */
  field(value: Json, indent: number, column: number): void {
    if (typeof value !== "object" || value === null) {
      this.text += " ";
      this.scalar(value, column + 1, indent + 2);
    } else if (Array.isArray(value)) {
      this.text += value.length === 0 ? " " : `\n${" ".repeat(indent)}`;
      this.list(value, indent);
    } else {
      const keys = presentKeys(value);
      this.text += keys.length === 0 ? " " : `\n${" ".repeat(indent + 2)}`;
      this.map(value, keys, indent + 2);
    }
  }

  private list(items: Json[], indent: number): void {
    if (items.length === 0) this.text += "[]\n";
    const dash = `${" ".repeat(indent)}- `;
    for (let i = 0; i < items.length; i++) {
      this.text += i === 0 ? "- " : dash;
      this.item(items[i] ?? null, indent);
    }
  }

  private map(map: JsonObject, keys: string[], indent: number): void {
    if (keys.length === 0) this.text += "{}\n";
    const pad = " ".repeat(indent);
    for (let i = 0; i < keys.length; i++) {
      const key = simpleKey(keys[i]);
      const value = map[keys[i]] as Json;
      if (i > 0) this.text += pad;
      if (key !== undefined) {
        this.text += `${key}:`;
        this.field(value, indent, indent + key.length + 1);
      } else {
        this.text += "? ";
        this.item(keys[i], indent);
        this.text += `${pad}: `;
        this.item(value, indent);
      }
    }
  }

  private scalar(value: Exclude<Json, object>, column: number, indent: number): void {
    const { doubles, rawSeparators } = this.style;
    if (typeof value === "string") this.text += writeString(value, { column, indent, rawSeparators });
    else if (typeof value === "boolean" || value === null) this.text += `${value}\n`;
    else this.text += `${formatNumber(value, doubles)}\n`;
  }
}

function presentKeys(map: JsonObject): string[] {
  return Object.keys(map).filter((key) => map[key] !== undefined).sort(compareKeys);
}

/**
 * One document with sorted keys and no `---`, ending in a newline. It departs from go-yaml only in escaping U+2028 and
 * U+2029, which YAML 1.1 and 1.2 readers would otherwise read differently.
 */
export function writeYaml(value: Json): string {
  const writer = new Writer(DISPLAY);
  writer.item(value, -2);
  return writer.text;
}

/** One step of the patch that `original-diff-md5` hashes. `doubles` marks a value from the manifest's side. */
export type Operation = { type: string; path: string; value?: Json; absent?: true; doubles?: boolean };

/** The text whose MD5 is `original-diff-md5`. */
export function writeOperations(operations: readonly Operation[]): string {
  if (operations.length === 0) return "[]\n";
  const writer = new Writer(HASHED);
  for (const { type, path, value, absent, doubles } of operations) {
    writer.style = doubles ? HASHED_DOUBLES : HASHED;
    writer.text += `- type: ${type}\n  path:`;
    writer.field(path, 2, "  path:".length);
    if (absent) writer.text += "  absent: true\n";
    else if (value !== undefined) {
      writer.text += "  value:";
      writer.field(value, 2, "  value:".length);
    }
  }
  return writer.text;
}
