/**
 * Runs the patterns that RE2 cannot compile. One in a Config path may mix JavaScript's syntax with RE2's, as
 * `(?i)\A(?!team)` does. Stored revisions and plans hold such patterns, so what they match must not change.
 */

export type Usage = "path" | "cel";

const RESPELLED: Record<string, string> = {
  "\\A": "^",
  "\\z": "$",
  "(?P<": "(?<",
  "[:alnum:]": "0-9A-Za-z",
  "[:alpha:]": "A-Za-z",
  "[:digit:]": "0-9",
  "[:lower:]": "a-z",
  "[:space:]": "\\t-\\r ",
  "[:upper:]": "A-Z",
  "[:word:]": "\\w",
  "[:xdigit:]": "0-9A-Fa-f",
};
const TOKEN = /\\Q(.*?)(?:\\E|$)|\\([^0-9A-Za-z])|\\[pP]\w|\\.|\(\?P<|\[:\w+:\]/gs;

function respell(token: string, quoted?: string, escaped?: string): string {
  const literal = (quoted ?? escaped)?.replace(/\W/gu, (mark) => `\\u{${mark.codePointAt(0)!.toString(16)}}`);
  return literal ?? RESPELLED[token] ?? token.replace(/(?<=^\\[pP])\w/, "{$&}");
}

const ESCAPE_OR_CLASS = /\\.|\[((?:\\.|\[:\w+:\]|[^\]\\])*)\]/gs;

/**
 * Apart from this, a pattern in CEL is read as JavaScript, where `\A` is the letter A and a bare `[:alpha:]` is a set
 * of five characters.
 */
function respellPosixClasses(source: string): string {
  return source.replace(
    ESCAPE_OR_CLASS,
    (token, members?: string) =>
      members ? `[${members.replace(/\\.|\[:\w+:\]/gs, (name) => name[0] === "[" && RESPELLED[name] || name)}]` : token,
  );
}

export function javaScriptRegex(pattern: string, usage: Usage): RegExp {
  const [prefix = "", flags = ""] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  const source = pattern.slice(prefix.length);
  if (usage === "cel") return new RegExp(respellPosixClasses(source), flags);
  return new RegExp(source.replace(TOKEN, respell), `u${flags}`);
}
