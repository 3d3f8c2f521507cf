import type { YAMLException } from "./js_yaml.ts";
import { YamlError } from "./errors.ts";
import { TOO_DEEP, UNRENDERED } from "./outline.ts";
import { type Chunk, countLines } from "./split.ts";

const TABS = "tabs cannot indent YAML; use spaces";

/** js-yaml's reasons that quote the input, which may be a password, or that name its own options. */
const REWORDED: [RegExp, string][] = [
  [/maxDepth/, TOO_DEEP],
  [/^tab characters/, TABS],
  [/unidentified alias/, "an alias has no anchor; quote the value if the '*' belongs to it"],
  [/\btag\b/i, "a tag is malformed or does not fit its value; quote the value if the '!' belongs to it"],
  [/non-printable|null byte|valid JSON character/, "control characters are not allowed; escape them in double quotes"],
];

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

/** Restates js-yaml's error with the file's line and without any of the file's text. */
export function syntaxError({ reason, mark }: YAMLException, { text, line }: Chunk): YamlError {
  const index = Math.min(mark?.line ?? 0, countLines(text.trimEnd()));
  const reworded = REWORDED.find(([pattern]) => pattern.test(reason))?.[1];
  if (reworded) return new YamlError(reworded, line + index);

  const near = text.split("\n", index + 1).slice(-3).map((each) => each.slice(0, 500)).join("\n");
  const isJson = /^\s*\{\s*"/.test(text);
  const cause = CAUSES.find(([pattern, cause]) => pattern.test(near) && !(isJson && cause === TABS))?.[1];
  return new YamlError(cause ? `${reason} (${cause})` : reason, line + index);
}
