import { InputError, messageOf } from "./errors.ts";

const POSIX_CLASSES: Record<string, string> = {
  alnum: "0-9A-Za-z",
  alpha: "A-Za-z",
  digit: "0-9",
  lower: "a-z",
  space: "\\t-\\r ",
  upper: "A-Z",
  word: "\\w",
  xdigit: "0-9A-Fa-f",
};

const RE2_SYNTAX = /\\Q(.*?)(?:\\E|$)|\\[pP](?:\{\w+\}|\w)|\\.|\(\?P<|\[:\w+:\]/gs;

function literally(text: string): string {
  return text.replace(/[^0-9A-Za-z]/gu, (character) => `\\u{${character.codePointAt(0)!.toString(16)}}`);
}

function translate(token: string, quoted?: string): string {
  if (quoted !== undefined) return literally(quoted);
  if (token === "\\A") return "^";
  if (token === "\\z") return "$";
  if (token === "(?P<") return "(?<";
  if (token.startsWith("[:")) return POSIX_CLASSES[token.slice(2, -2)] ?? token;
  if (/^\\[pP]\w$/.test(token)) return `${token.slice(0, 2)}{${token[2]}}`;
  return /^\\[^0-9A-Za-z]$/.test(token) ? literally(token[1]) : token;
}

const compiled = new Map<string, RegExp>();

/** The unanchored RE2 pattern of a `regex` path part, as a JavaScript expression. */
export function keyPattern(pattern: string): RegExp {
  let expression = compiled.get(pattern);
  if (expression) return expression;
  const [prefix = "", flags = ""] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  try {
    expression = new RegExp(pattern.slice(prefix.length).replace(RE2_SYNTAX, translate), `u${flags}`);
  } catch (cause) {
    throw new InputError(`Invalid regex '${pattern}': ${messageOf(cause).split(": ").at(-1)}`, { cause });
  }
  compiled.set(pattern, expression);
  return expression;
}
