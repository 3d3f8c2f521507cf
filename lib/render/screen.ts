/** Writes all of the text before it returns. */
export type Writer = (text: string) => void;

const BATCH_LIMIT = 64 * 1024;

/**
 * The two streams. Writes to standard output are gathered until the next turn of the event loop, and a footer can be
 * kept below everything else on a terminal.
 */
export class Screen {
  readonly #stdout: Writer;
  readonly #stderr: Writer;
  #batch = "";
  #timer?: ReturnType<typeof setTimeout>;
  #footer = "";
  #drawnFooter = "";

  constructor(stdout: Writer, stderr: Writer) {
    this.#stdout = stdout;
    this.#stderr = stderr;
  }

  write(text: string): void {
    this.#batch += text;
    if (this.#batch.length >= BATCH_LIMIT) this.flush();
    else this.#timer ??= setTimeout(() => this.flush());
  }

  /** Keeps its place among the writes to standard output, since both often go to one terminal or log. */
  writeError(text: string): void {
    this.#draw("");
    this.#stderr(text);
    this.#draw(this.#footer);
  }

  /** The footer is whole lines, none of them wider than the terminal. */
  setFooter(text: string): void {
    this.#footer = text;
    this.flush();
  }

  flush(): void {
    this.#draw(this.#footer);
  }

  #draw(footer: string): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (!this.#batch && footer === this.#drawnFooter) return;
    const height = this.#drawnFooter.split("\n").length - 1;
    const erase = height > 0 ? `\r\x1b[${height}A\x1b[J` : "";
    const text = erase + this.#batch + footer;
    this.#batch = "";
    this.#drawnFooter = footer;
    this.#stdout(text);
  }
}
