/** The text of a scalar in each of YAML's styles. `indent` is the column of the enclosing block's keys or dashes. */
import { type Cursor, isWhite } from "./cursor.ts";
import { YamlError } from "./errors.ts";

// deno-lint-ignore no-control-regex
const CONTROL = /[\0-\x08\x0b-\x1f]/;
// deno-lint-ignore no-control-regex
const UNPRINTABLE = /[\0-\x08\x0b-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]/;

/** Quotes may hold whatever a JSON string may, which is more than unquoted text may. */
function checked(text: string, { line }: Cursor, forbidden = UNPRINTABLE): string {
  if (!forbidden.test(text)) return text;
  throw new YamlError("control characters are not allowed; escape them in double quotes", line);
}

/** One line break reads as a space, and each further one as itself. */
function folded(breaks: number): string {
  return breaks === 1 ? " " : "\n".repeat(breaks - 1);
}

function withoutTrailingSpaces(text: string): string {
  let end = text.length;
  while (text[end - 1] === " " || text[end - 1] === "\t") end--;
  return text.slice(0, end);
}

const PLAIN_END = /\n|:[ \t\n]|[ \t]#/g;
/**
 * A colon before a comma or a closing bracket is text, so `[backup:, x]` holds `backup:`. kubectl refuses `[a?b]` and
 * `{a:[b]}`, which are read as YAML 1.2 has them.
 */
const PLAIN_END_IN_FLOW = /[\n,[\]{}]|:[ \t\n[{]|[ \t]#/g;

/** One line's part of a plain scalar. */
function plainLine(cursor: Cursor, inFlow: boolean): string {
  const { text, position } = cursor;
  const end = inFlow ? PLAIN_END_IN_FLOW : PLAIN_END;
  end.lastIndex = position;
  cursor.position = end.exec(text)?.index ?? position;
  return checked(withoutTrailingSpaces(text.slice(position, cursor.position)), cursor);
}

/** Inside brackets, where indentation means nothing, `indent` is absent. The cursor may be left on a later line. */
export function plainScalar(cursor: Cursor, indent?: number): string {
  const inFlow = indent === undefined;
  let text = plainLine(cursor, inFlow);
  while (true) {
    cursor.skipSpaces();
    const breaks = cursor.skipBreaks();
    if (breaks === 0 || cursor.character === "#" || (!inFlow && cursor.indent <= indent)) return text;
    const more = plainLine(cursor, inFlow);
    if (more === "") return text;
    text += folded(breaks) + more;
  }
}

const ESCAPES = new Map(
  Array.from(
    "0abt\tnvfre \"'/\\N_LP",
    (letter, i) => [letter, "\0\x07\b\t\t\n\v\f\r\x1b \"'/\\\x85\xa0\u2028\u2029"[i]],
  ),
);
const CODE_ESCAPE = /x[\dA-Fa-f]{2}|u[\dA-Fa-f]{4}|U(?:000[\dA-Fa-f]|0010)[\dA-Fa-f]{4}/y;

/** What the text after a backslash stands for. */
function escaped(cursor: Cursor): string {
  if (cursor.character === "\n") return "\n".repeat(cursor.skipBreaks() - 1);
  const code = cursor.match(CODE_ESCAPE);
  if (code) return String.fromCodePoint(parseInt(code.slice(1), 16));
  return ESCAPES.get(cursor.text[cursor.position++]) ?? cursor.fail("unknown escape sequence");
}

const IN_SINGLE_QUOTES = /[^'\n]*/y;
const IN_DOUBLE_QUOTES = /[^"\\\n]*/y;

export function quotedScalar(cursor: Cursor): string {
  const { line } = cursor;
  const quote = cursor.text[cursor.position++];
  let text = "";
  while (!cursor.atEnd) {
    const run = checked(cursor.match(quote === "'" ? IN_SINGLE_QUOTES : IN_DOUBLE_QUOTES), cursor, CONTROL);
    if (cursor.character === "\n") text += withoutTrailingSpaces(run) + folded(cursor.skipBreaks());
    else if (cursor.take("\\")) text += run + escaped(cursor);
    else if (cursor.take(quote) && quote === "'" && cursor.take(quote)) text += run + quote;
    else return text + run;
  }
  return cursor.fail(`unexpected end of the stream: the quote on line ${line} is not closed`);
}

const BLOCK_HEADER = /[|>](?:[-+][1-9]?|[1-9][-+]?)?/y;

/** A scalar that starts with `|` or `>`. The cursor is left on the first line that is not part of it. */
export function blockScalar(cursor: Cursor, indent: number): string {
  const header = cursor.match(BLOCK_HEADER);
  cursor.skipComment();
  if (cursor.character !== "\n") cursor.fail("only a comment may follow the '|' or '>' that starts a block of text");
  const step = /\d/.exec(header)?.[0];
  let margin = step ? Math.max(indent, 0) + Number(step) : indent + 1;
  let marginIsKnown = step !== undefined;
  let text = "";
  let breaks = 0;
  let foldable = false;
  for (cursor.nextLine(); !cursor.atEnd; cursor.nextLine()) {
    const isBlank = cursor.character === "\n" && !cursor.hasTab;
    if (!marginIsKnown) margin = Math.max(margin, cursor.indent);
    if (isBlank && cursor.indent <= margin) {
      breaks++;
      continue;
    }
    if (cursor.indent < margin) break;
    marginIsKnown = true;
    const content = checked(cursor.takeLine(margin), cursor);
    const folds = header[0] === ">" && !isWhite(content[0]);
    text += (foldable && folds ? folded(breaks) : "\n".repeat(breaks)) + content;
    foldable = folds;
    breaks = 1;
  }
  if (header.includes("+")) return text + "\n".repeat(breaks);
  return header.includes("-") || text === "" ? text : `${text}\n`;
}
