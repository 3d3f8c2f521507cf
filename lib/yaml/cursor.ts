import type { Chunk } from "./split.ts";
import { syntaxError } from "./syntax_error.ts";

const TAB = 9;
const SPACE = 32;

/** Whether `character` ends a word. It is `undefined` past the end of the text. */
export function isWhite(character: string | undefined): boolean {
  return character === " " || character === "\n" || character === "\t" || character === undefined;
}

/** A place in one document, which only moves forward. */
export class Cursor {
  /** Ends in a line break, which kubectl adds where it is missing. */
  readonly text: string;
  position = 0;
  /** The line in the file. */
  line: number;
  /** The number of spaces that start this line. */
  indent = 0;
  #lineStart = 0;
  /** Where the first character of this line that is not a space or a tab stands. */
  #firstToken = 0;

  constructor(private readonly chunk: Chunk) {
    this.text = chunk.text.endsWith("\n") ? chunk.text : `${chunk.text}\n`;
    this.line = chunk.line;
    this.#enterLine();
  }

  get character(): string | undefined {
    return this.text[this.position];
  }

  get column(): number {
    return this.position - this.#lineStart;
  }

  get atEnd(): boolean {
    return this.position >= this.text.length;
  }

  /** Whether only white space comes before this place on its line. */
  get isFirstOnLine(): boolean {
    return this.position === this.#firstToken;
  }

  /** Whether the line's indentation has a tab. */
  get hasTab(): boolean {
    return this.#firstToken > this.#lineStart + this.indent;
  }

  /** Whether `mark` stands here with white space after it, as in `- ` and `: `. */
  atMark(mark: string): boolean {
    return this.text[this.position] === mark && isWhite(this.text[this.position + 1]);
  }

  /** Passes `character` if it is next. */
  take(character: string): boolean {
    if (this.text[this.position] !== character) return false;
    this.position++;
    return true;
  }

  /** Passes what the sticky `pattern` matches here, which must lie within the line. */
  match(pattern: RegExp): string {
    const start = pattern.lastIndex = this.position;
    if (pattern.test(this.text)) this.position = pattern.lastIndex;
    return this.text.slice(start, this.position);
  }

  skipSpaces(): void {
    let code = this.text.charCodeAt(this.position);
    while (code === SPACE || code === TAB) code = this.text.charCodeAt(++this.position);
  }

  /** Passes spaces and a comment, up to the next token or the line break. */
  skipComment(): void {
    this.skipSpaces();
    if (this.character === "#") this.position = this.text.indexOf("\n", this.position);
  }

  /** Passes the line breaks that are next and the white space after each, and counts them. */
  skipBreaks(): number {
    const { line } = this;
    while (this.character === "\n") this.nextLine();
    return this.line - line;
  }

  skipToToken(): void {
    do this.skipComment(); while (this.skipBreaks() > 0);
  }

  /** Passes the line break that is next, and the white space after it. */
  nextLine(): void {
    this.position++;
    this.line++;
    this.#enterLine();
  }

  /** Passes the rest of the line, and gives all of the line from `column` on. */
  takeLine(column: number): string {
    this.position = this.text.indexOf("\n", this.position);
    return this.text.slice(this.#lineStart + column, this.position);
  }

  fail(reason: string, line = this.line): never {
    throw syntaxError(reason, line, this.chunk);
  }

  #enterLine(): void {
    this.#lineStart = this.position;
    while (this.text.charCodeAt(this.position) === SPACE) this.position++;
    this.indent = this.column;
    this.skipSpaces();
    this.#firstToken = this.position;
  }
}
