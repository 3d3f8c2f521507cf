/** Seeded manifests in every style of YAML, some of them slightly damaged. Many are not valid, on purpose. */

const WORDS = (
  "a b c web app.kubernetes.io/name nginx:1.27 --port=80 -f /data http://h/p?q=1#f $(VAR) ${A} a,b it's é 日本 😀 " +
  "0 1 -1 010 0x1F 1_000 1.10 1e3 1e7 3.14159265358 .5 12:30 2024-01-02 true no Y ~ null = << - -- : ? :80 ?x x? " +
  'backup: a:b a::b a#b -x *.example.com a*b a&b a!b a|b a>b a%b a@b a`b a[0] a{b} a"b a\\b ... --- \xa0'
).split(" ");
const ESCAPES = String.raw`\n \t \" \\ \' \/ \0 \e \_ \N \L \x41 \u00e9 \U0001F600 \q`.split(" ").concat("\\ ", "\\\t");
const TAGS = "!!str !!str !!int !!float !!bool !!null !!map !!seq !!binary ! !Ref !a/b,c !<tag:yaml.org,2002:str>";
const DAMAGE = [..." \t\n:-?,#[]{}'\"&*!|>%@\\", "", "", "", ": ", "- ", " #", "\n ", "\r\n"];

class Generator {
  readonly #anchors: string[] = [];

  constructor(private state: number) {}

  /** A whole number below `limit`, by mulberry32. */
  below(limit: number): number {
    this.state = this.state + 0x6d2b79f5 | 0;
    let bits = Math.imul(this.state ^ this.state >>> 15, this.state | 1);
    bits ^= bits + Math.imul(bits ^ bits >>> 7, bits | 61);
    return ((bits ^ bits >>> 14) >>> 0) % limit;
  }

  oneIn(odds: number): boolean {
    return this.below(odds) === 0;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)];
  }

  some(most: number, make: (index: number) => string): string {
    return Array.from({ length: 1 + this.below(most) }, (_, index) => make(index)).join("");
  }

  space(): string {
    return this.oneIn(8) ? this.pick(["  ", "\t", " \t", "   "]) : " ";
  }

  /** The end of a line, and the indentation of the next, which is now and then wrong. */
  newline(indent: number): string {
    const end = this.oneIn(8) ? this.pick([" ", "\t", " # c", "# c", " #: [", "\n", "\n  ", "\n# c", "\n\t"]) : "";
    return `${end}\n${" ".repeat(this.oneIn(25) ? this.below(indent + 3) : indent)}`;
  }

  words(indent: number, word: () => string): string {
    const gap = () => this.oneIn(3) ? this.newline(indent + 1) : this.space();
    return this.oneIn(3) ? word() + this.some(2, () => gap() + word()) : word();
  }

  scalar(indent: number): string {
    const word = () => this.pick(WORDS);
    const edge = () => this.oneIn(8) ? this.pick([" ", "\t", this.newline(indent)]) : "";
    if (!this.oneIn(3)) return this.words(indent, word);
    if (this.oneIn(2)) return `'${edge()}${this.words(indent, word).replaceAll("'", "''")}${edge()}'`;
    const escaped = () => this.oneIn(3) ? this.pick(ESCAPES) : this.oneIn(8) ? `\\${this.newline(indent)}` : word();
    return `"${edge()}${this.words(indent, escaped)}${edge()}"`;
  }

  blockScalar(indent: number): string {
    const header = this.pick(["", "", "-", "+", "1", "2", "2-", "+2"]) + this.pick(["", "", "", " ", " # c", "# c"]);
    const pad = " ".repeat(indent + 1 + this.below(3));
    const line = () => this.pick(["", "", "", " ", "\t", "# ", "- "]) + this.pick(WORDS) + this.pick(["", "", " "]);
    const blank = () => " ".repeat(this.below(pad.length + 2));
    return this.pick(["|", ">"]) + header + this.some(4, () => `\n${this.oneIn(4) ? blank() : pad + line()}`);
  }

  /** Now and then an anchor, a tag or both. */
  properties(gap: () => string): string {
    const tag = this.oneIn(20) ? this.pick(TAGS.split(" ")) + gap() : "";
    if (!this.oneIn(8)) return tag;
    const name = this.pick(["a", "b", "x-1", "x-1", "a.b", "a:b"]);
    // kubectl takes `:b` for text. Where an alias has the whole name, kapp differs on purpose and takes it for the name.
    if (name !== "a:b") this.#anchors.push(name);
    return this.oneIn(2) ? `${tag}&${name}${gap()}` : `&${name}${gap()}${tag}`;
  }

  alias(): string | undefined {
    return this.#anchors.length > 0 && this.oneIn(4) ? `*${this.pick(this.#anchors)}` : undefined;
  }

  key(indent: number): string {
    if (this.oneIn(15)) return "<<";
    const name = this.oneIn(4) ? this.scalar(indent) : this.pick(["k", "name", "args", "env", "image"]);
    return (this.oneIn(3) && this.alias() || this.properties(() => " ") + name) + (this.oneIn(12) ? this.space() : "");
  }

  flow(indent: number, depth: number): string {
    const gap = () => this.oneIn(6) ? this.newline(this.below(indent + 3)) : this.oneIn(2) ? "" : this.space();
    const item = () => this.flow(indent, depth - 1);
    const pair = () =>
      (this.oneIn(12) ? "?" + gap() : "") + this.key(indent) +
      (this.oneIn(10) ? "" : `:${this.oneIn(4) ? gap() : " "}${this.oneIn(8) ? "" : item()}`);
    const entries = (entry: () => string) =>
      this.oneIn(10) ? gap() : this.some(3, (i) => (i ? "," : "") + gap() + entry() + (this.oneIn(4) ? gap() : "")) +
        (this.oneIn(6) ? `,${gap()}` : "");
    const alias = this.alias();
    if (alias) return alias;
    const properties = this.properties(() => gap() || " ");
    if (depth <= 0 || this.oneIn(3)) return properties + this.scalar(indent);
    return properties + (this.oneIn(2) ? `[${entries(() => this.oneIn(8) ? pair() : item())}]` : `{${entries(pair)}}`);
  }

  /** What follows the colon or dash of a collection at `indent`. */
  block(indent: number, depth: number, after: ":" | "-"): string {
    const gap = () => this.oneIn(8) ? this.newline(indent + this.below(3)) : this.space();
    const style = this.below(depth > 0 ? 10 : 5);
    if (style === 0) return this.oneIn(2) ? "" : gap() + this.properties(gap);
    if (style === 1) return gap() + this.properties(gap) + this.blockScalar(indent);
    if (style < 5) return gap() + this.flow(indent, this.below(3));

    const isList = this.oneIn(2);
    const step = isList && after === ":" ? this.below(4) : 1 + this.below(4);
    const inner = indent + step;
    const start = after === "-" && step > 1 && !this.oneIn(4)
      ? " ".repeat(step - 1)
      : ` ${this.properties(() => " ")}`.trimEnd() + this.newline(inner);
    const entry = () => {
      if (isList) return `-${this.block(inner, depth - 1, "-")}`;
      if (!this.oneIn(12)) return `${this.key(inner)}:${this.block(inner, depth - 1, ":")}`;
      return `?${this.block(inner, 0, "-")}${this.newline(inner)}:${this.block(inner, depth - 1, "-")}`;
    };
    return start + this.some(3, (i) => (i ? this.newline(inner) : "") + entry());
  }

  damaged(text: string): string {
    const characters = [...text];
    characters.splice(this.below(characters.length + 1), this.below(2), this.pick(DAMAGE));
    return characters.join("");
  }
}

/** The text of a manifest from its `spec:` on. */
export function generateSpec(seed: number): string {
  const generator = new Generator(Math.imul(seed, 0x9e3779b1));
  let text = generator.block(0, generator.below(4), ":");
  while (generator.oneIn(4)) text = generator.damaged(text);
  return `spec:${text}${generator.pick(["\n", "\n", "", "\nlast: 1\n"])}`;
}
