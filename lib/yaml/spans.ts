/** Where strings are written, for changing one without touching the rest of a file. */
import { Builder } from "./builder.ts";
import { Cursor } from "./cursor.ts";
import { newTally } from "./limits.ts";
import { Parser } from "./parse.ts";
import { contentStart, countLines, splitDocuments } from "./split.ts";

/** A string's place, with its quotes or its block header, and without its anchor or tag. */
export type Span = { value: string; start: number; end: number };

/** Every key and value in `text` that is a string. Throws `YamlError`. */
export function stringSpans(text: string): Span[] {
  // The parser sees only `\n`, so its places are carried over as lines and columns.
  const lineStarts = [0, ...Array.from(text.matchAll(/\r\n?|\n/g), ({ 0: end, index }) => index + end.length)];
  const spans: Span[] = [];
  for (const whole of splitDocuments(text.replace(/\r\n?/g, "\n"))) {
    const first = contentStart(whole.text);
    if (first < 0) continue;
    const cursor = new Cursor({
      text: whole.text.slice(first),
      line: whole.line + countLines(whole.text.slice(0, first)),
    });
    const offset = () => (lineStarts[cursor.line - 1] ?? text.length) + cursor.column;
    new Parser(cursor, new Builder(newTally()), (read) => {
      const start = offset();
      const node = read();
      const end = start + text.slice(start, offset()).trimEnd().length;
      if (typeof node.value === "string") spans.push({ value: node.value, start, end });
      return node;
    }).document();
  }
  return spans;
}
