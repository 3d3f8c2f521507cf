/** The one place that compiles a user's regular expression. RE2 runs it if it can, in time linear in the text. */
import { InputError, messageOf } from "./errors.ts";
import { javaScriptRegex, type Usage } from "./regex_fallback.ts";

export type Regex = {
  test(text: string): boolean;
  /** The end of a sentence that starts with the pattern's place, if it runs on JavaScript's engine. */
  warning?: string;
};

/** RE2 would read JavaScript's `[^]*`, for any text, as the start of a class that runs to some later `]`. */
const ANY_CHARACTER = /(?<!\\)\[\^\][*+?{]/;
const MOST_CACHED = 1000;

let compileRe2: ((pattern: string) => Regex) | undefined;
const cache = new Map<string, Regex>();

/** Must come before `compileRegex`. It is a step of its own so that a run with no pattern does not pay for RE2. */
export async function loadRegexEngine(): Promise<void> {
  // deno-lint-ignore no-import-prefix -- a script that imports the library does not see this project's import map.
  const { RE2JS } = await import("npm:re2js@2.10.0");
  compileRe2 = (pattern) => RE2JS.compile(pattern);
}

function compile(pattern: string, usage: Usage): Regex {
  if (!compileRe2) throw new Error("A regex turned up that was not there when the run began");
  let reason = "'[^]' means any character only in JavaScript";
  try {
    if (!ANY_CHARACTER.test(pattern)) return compileRe2(pattern);
  } catch (error) {
    reason = messageOf(error).replace("error parsing regexp: ", "");
  }
  try {
    const expression = javaScriptRegex(pattern, usage);
    const warning = `has the regex '${pattern}', which is not RE2 (${reason}). ` +
      "It runs on JavaScript's engine, where a match can take very long";
    return { test: (text) => expression.test(text), warning };
  } catch (cause) {
    throw new InputError(`Invalid regex '${pattern}': ${reason}`, { cause });
  }
}

/** An unanchored pattern. Throws `InputError` if neither engine takes it. */
export function compileRegex(pattern: string, usage: Usage): Regex {
  const key = `${usage} ${pattern}`;
  const regex = cache.get(key) ?? compile(pattern, usage);
  if (cache.size < MOST_CACHED) cache.set(key, regex);
  return regex;
}
