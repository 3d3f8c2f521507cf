import { looksTyped } from "./scalars.ts";

/** Where a string is written. */
export type Place = {
  /** Characters already on the line; `-Infinity` for a simple key, which is never folded. */
  column: number;
  /** The indent of continuation lines. */
  indent: number;
  /** Whether to treat U+2028 and U+2029 as line breaks, as go-yaml does, rather than escape them. */
  rawSeparators: boolean;
};

const WIDTH = 80;
const SIMPLE = /^[\w/][\w./-]*$/;
const UNPRINTABLE = /[^\n\x20-\x7e\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/;
const SEPARATOR = /[\u2028\u2029]/;
const SPACE_AT_LINE_END = / (?:[\n\u2028\u2029]|$)/;
const SPACE_BESIDE_SEPARATOR = / [\u2028\u2029]|[\u2028\u2029] /;
const NOT_PLAIN = /^(?:[ #,[\]{}&*!|>'"%@`]|---|\.\.\.|[-?](?: |$))|[ :]$|: | #/;
const NEEDS_ESCAPE = /[^\x20\x21\x23-\x5b\x5d-\x7e\xa0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd]/gu;
const LINE = /[^\n\u2028\u2029]+/g;
const ESCAPES = new Map(
  Array.from('\0\x07\b\t\n\v\f\r\x1b"\\\x85\xa0\u2028\u2029', (character, i) => [character, '0abtnvfre"\\N_LP'[i]]),
);

function escape(character: string): string {
  const short = ESCAPES.get(character);
  if (short) return `\\${short}`;
  const code = character.codePointAt(0)!;
  const [letter, width] = code <= 0xff ? ["x", 2] : code <= 0xffff ? ["u", 4] : ["U", 8];
  return `\\${letter}${code.toString(16).toUpperCase().padStart(width, "0")}`;
}

/**
 * Breaks `text` at the first lone space past the width, again and again. `quote` is the character around it, which is
 * part of `text`. Surrogate pairs are escaped by now, so lengths count characters.
 */
function fold(text: string, { column, indent }: Place, quote = ""): string {
  let folded = "";
  let start = 0;
  const last = text.length - quote.length - 1;
  let space = column + text.length > WIDTH ? text.indexOf(" ", Math.max(WIDTH + 1 - column, quote.length + 1)) : -1;
  while (space >= 0 && space < last) {
    const spaceFollows = text[space + 1] === " ";
    if (text[space - 1] === " " || (spaceFollows && quote !== '"')) {
      space = text.indexOf(" ", space + 1);
      continue;
    }
    folded += `${text.slice(start, space)}\n${" ".repeat(indent)}${spaceFollows ? "\\" : ""}`;
    start = space + 1;
    space = text.indexOf(" ", start + Math.max(0, WIDTH + 1 - indent - (spaceFollows ? 1 : 0)));
  }
  return folded + text.slice(start);
}

function doubleQuoted(text: string, place: Place): string {
  // go-yaml's test for a byte order mark looks at the string's start, whichever character it is asked about.
  return fold(`"${text.replace(text[0] === "\ufeff" ? /./gsu : NEEDS_ESCAPE, escape)}"`, place, '"');
}

function singleQuoted(text: string, place: Place): string {
  return fold(`'${text.replaceAll("'", "''")}'`, place, "'");
}

/** Text with U+2028 or U+2029 but no newline: each starts an indented line inside the quotes. */
function singleQuotedLines(text: string, place: Place): string {
  const pad = " ".repeat(place.indent);
  return `'${text.replaceAll("'", "''")}'`.replace(LINE, (line, offset: number) => {
    if (offset === 0) return fold(line, place, "'");
    return line === "'" ? line : pad + fold(line, { ...place, column: place.indent });
  });
}

function literal(text: string, { indent }: Place): string {
  const pad = " ".repeat(indent);
  const ending = text.slice(-2);
  const chomping = /^[\n\u2028\u2029]+$/.test(ending) ? "+" : /[\n\u2028\u2029]$/.test(ending) ? "" : "-";
  const header = `|${/^[ \n\u2028\u2029]/.test(text) ? "2" : ""}${chomping}`;
  return `${header}\n${text.replace(LINE, `${pad}$&`)}${chomping === "-" ? "\n" : ""}`;
}

/** A string in the style that go-yaml v2 would choose, followed by the line break that ends it. */
export function writeString(text: string, place: Place): string {
  if (SIMPLE.test(text)) return looksTyped(text) ? `"${text}"\n` : `${text}\n`;
  const separated = SEPARATOR.test(text);
  if (UNPRINTABLE.test(text) || (separated && !place.rawSeparators)) return `${doubleQuoted(text, place)}\n`;
  if (text.includes("\n")) {
    return SPACE_AT_LINE_END.test(text) ? `${doubleQuoted(text, place)}\n` : literal(text, place);
  }
  if (separated) return `${(SPACE_BESIDE_SEPARATOR.test(text) ? doubleQuoted : singleQuotedLines)(text, place)}\n`;
  if (looksTyped(text)) return `${doubleQuoted(text, place)}\n`;
  return `${NOT_PLAIN.test(text) ? singleQuoted(text, place) : fold(text, place)}\n`;
}
