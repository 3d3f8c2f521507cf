import { YamlError } from "./errors.ts";
import { type Chunk, countLines } from "./split.ts";

export const TABS = "tabs cannot indent YAML; use spaces";
export const UNRENDERED = "'{{ }}' looks like a template that was not rendered; render it first, or quote the value";
export const BAD_TAG = "a tag is malformed or does not fit its value; quote the value if the '!' belongs to it";

/** Marks on or near the failing line that explain it better than the parser can. */
const CAUSES: [RegExp, string][] = [
  [/^(?:<{7}|={7}|>{7})(?: |$)/m, "the file has merge conflict markers"],
  [/^```/m, "the text is inside a Markdown code fence; remove the lines with ```"],
  [/^ *\t/m, TABS],
  [/(?:^ *|[:-])\xa0/m, "no-break spaces (U+00A0) do not indent or separate; use ordinary spaces"],
  [/^[^"'\n]*\{[{%]/m, UNRENDERED],
  [/^\s*(?:\/\/|\/\*)|[,{[]\s+\/[/*]/m, "'//' and '/*' do not start comments in YAML or JSON"],
  [/[\u201c\u201d\u2018\u2019]/, "curly quotes do not quote; use straight ones"],
];

/** Adds the likely cause to the parser's `reason`. An error past the end of the text is put on its last line. */
export function syntaxError(reason: string, failedLine: number, { text, line }: Chunk): YamlError {
  const index = Math.min(failedLine - line, countLines(text.trimEnd()));
  const near = text.split("\n", index + 1).slice(-3).map((each) => each.slice(0, 500)).join("\n");
  const isJson = /^\s*\{\s*"/.test(text);
  const cause = CAUSES.find(([pattern, cause]) => pattern.test(near) && !(isJson && cause === TABS))?.[1];
  return new YamlError(cause ? `${reason} (${cause})` : reason, line + index);
}
