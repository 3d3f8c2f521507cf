const CODES = {
  bold: "1",
  faint: "2",
  red: "31",
  green: "32",
  redInverse: "31;7",
  greenInverse: "32;7",
} as const;

export type Style = keyof typeof CODES;

/** A run of text. Renderers only name a style: `Output` alone writes escape sequences. */
export type Span = string | { text: string; style: Style };

export type Text = string | readonly Span[];

export function textOf(span: Span): string {
  return typeof span === "string" ? span : span.text;
}

export function paint(text: string, style: Style): string {
  return `\x1b[${CODES[style]}m${text}\x1b[0m`;
}

type ColourSources = {
  env: Record<string, string | undefined>;
  /** Whether standard output is a terminal. */
  terminal: boolean;
  /** The `--color` flag. */
  allowed: boolean;
};

/** `--color=false` beats `FORCE_COLOR`, which beats `NO_COLOR`, which beats the terminal. */
export function wantsColour({ env, terminal, allowed }: ColourSources): boolean {
  if (!allowed || env.FORCE_COLOR === "0") return false;
  if (/^[123]$/.test(env.FORCE_COLOR ?? "")) return true;
  return terminal && env.TERM !== "dumb" && !env.NO_COLOR;
}
