/** YAML and JSON as kubectl reads them, except that 64-bit integers stay exact and nothing is dropped unread. */
import { load, type LoadOptions, YAMLException } from "./js_yaml.ts";
import { YamlError, type YamlWarning } from "./errors.ts";
import { clone, type Json } from "./json.ts";
import { chargeText, MAX_DEPTH, MAX_DOCUMENTS, newTally, type Tally } from "./limits.ts";
import { Outline } from "./outline.ts";
import { fillEmptyItems, unescapeApostrophes, withoutFillers } from "./repairs.ts";
import { KUBECTL_SCHEMA } from "./schema.ts";
import { type Chunk, contentStart, countLines, splitDocuments, splitJsonStream } from "./split.ts";
import { syntaxError } from "./syntax_error.ts";

export { YamlError, type YamlWarning };

export type YamlDocument = {
  /** Counted from 1. Empty documents are not returned, but they count. */
  index: number;
  /** The first line that is not blank or a comment, from 1. */
  line: number;
  /** The document's text, from that line on. */
  text: string;
  /** Shares no part with itself or with another document. */
  value: Json;
  /** The line of the key or list item at `path`, or of the nearest one above it that is written out. */
  lineOf(path: readonly (string | number)[]): number;
};

export type ReadOptions = {
  onWarning?: (warning: YamlWarning) => void;
  /** Takes each bad document's error, so that reading goes on. Without it the first is thrown. */
  onError?: (error: YamlError) => void;
  tally?: Tally;
};

/** kubectl's words for text after `---`. */
export const BAD_SEPARATOR = "invalid Yaml document separator";

const WARNINGS_PER_DOCUMENT = 20;

// Outline bounds merges along with every other use of an alias.
const PARSER = { schema: KUBECTL_SCHEMA, maxDepth: MAX_DEPTH, maxTotalMergeKeys: -1 } as LoadOptions;

/** Signs of what only an outline can handle. Most documents show none, and are spared its cost. */
const NEEDS_OUTLINE = new RegExp(
  [
    /(?<![^\s[{,:])(?:&[^\s&]|!|\?\s)/, // An anchor, a tag or an explicit key.
    /<</,
    /\{\s*[{[]|[}\]][ \t]*:|,\s*\{\{/, // A collection as a key.
    /:(?<=[\s{,](?:[yn]|yes|no|on|off):)/, // A word that turns into a boolean key.
    /\.(?:inf|nan)\b/,
    /\xa0/,
  ].map(({ source }) => source).join("|"),
  "i",
);

function parseOutlined(chunk: Chunk, tally: Tally = newTally()): [Json, Outline] {
  const outline = new Outline(chunk.line, tally);
  try {
    const value = load(chunk.text, { ...PARSER, json: true, listener: outline.listener }) as Json;
    return [outline.hasAliases ? clone(value) : value, outline];
  } catch (error) {
    throw error instanceof YAMLException ? syntaxError(error, chunk) : error;
  }
}

function parse(chunk: Chunk, { tally, onWarning }: ReadOptions): Json {
  if (!NEEDS_OUTLINE.test(chunk.text)) {
    try {
      return load(chunk.text, PARSER) as Json;
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      if (error.reason !== "duplicated mapping key") throw syntaxError(error, chunk);
    }
  }
  const [value, outline] = parseOutlined(chunk, tally);
  for (const warning of outline.warnings.slice(0, WARNINGS_PER_DOCUMENT)) onWarning?.(warning);
  return value;
}

function readDocument(chunk: Chunk, index: number, options: ReadOptions): YamlDocument | undefined {
  if (chunk.badMarker) throw new YamlError(`${BAD_SEPARATOR}: only a comment may follow it`, chunk.line - 1);
  const start = contentStart(chunk.text);
  if (start < 0) return undefined;
  const text = chunk.text.slice(start);
  const line = chunk.line + countLines(chunk.text.slice(0, start));
  const repaired = { text: fillEmptyItems(unescapeApostrophes(text)), line };
  const value = parse(repaired, options) ?? null;
  let outline: Outline | undefined;
  const lineOf: YamlDocument["lineOf"] = (path) => (outline ??= parseOutlined(repaired)[1]).lineOf(path);
  return { index, line, text, value: repaired.text === text ? value : withoutFillers(value), lineOf };
}

/** The documents of a YAML stream, or the objects of a JSON stream. Throws `YamlError`. */
export function readYamlDocuments(text: string, options: ReadOptions = {}): YamlDocument[] {
  return [...eachYamlDocument(text, options)];
}

/** The same, each read only when it is asked for. */
export function* eachYamlDocument(text: string, options: ReadOptions = {}): Generator<YamlDocument> {
  // Files joined with `cat` have a byte order mark where each began.
  const plain = text.replace(/\r\n?/g, "\n").replace(/(?<![^\n])\ufeff+/g, "");
  const shared = { ...options, tally: options.tally ?? newTally() };
  chargeText(shared.tally, plain);
  let index = 0;
  for (const whole of splitDocuments(plain)) {
    for (const chunk of whole.badMarker ? [whole] : splitJsonStream(whole)) {
      if (++index > MAX_DOCUMENTS) {
        throw new YamlError(`there are more documents than the limit of ${MAX_DOCUMENTS.toLocaleString("en")}`);
      }
      try {
        const document = readDocument(chunk, index, shared);
        if (document) yield document;
      } catch (error) {
        if (!(error instanceof YamlError && options.onError)) throw error;
        options.onError(error);
      }
    }
  }
}

/** The document of a text that should hold one, or `undefined` if it is empty. Throws `YamlError`. */
export function readYamlDocument(text: string, options: ReadOptions = {}): YamlDocument | undefined {
  const [first, second] = readYamlDocuments(text, options).filter(({ value }) => value !== null);
  if (second) throw new YamlError("expected one document, but a second starts here", second.line);
  return first;
}

/** The value of a text that should hold one document; `null` if it is empty. Throws `YamlError`. */
export function readYamlValue(text: string, options: ReadOptions = {}): Json {
  return readYamlDocument(text, options)?.value ?? null;
}
