/** The regular expressions in the paths of a Config. The built-in rules have none. */
import { InputError } from "../base/errors.ts";
import { compileRegex, loadRegexEngine } from "../base/regex.ts";
import type { Config } from "./config.ts";

const SECTIONS = [
  "rebaseRules",
  "diffAgainstLastAppliedFieldExclusionRules",
  "diffAgainstExistingFieldExclusionRules",
] as const;

function regexesOf(config: Config): { rule: string; pattern: string }[] {
  return SECTIONS.flatMap((section) =>
    config[section].flatMap((rule, index) =>
      ("paths" in rule ? rule.paths.flat() : "path" in rule ? rule.path : []).flatMap((part) =>
        typeof part !== "string" && "regex" in part ? [{ rule: `${section}[${index}]`, pattern: part.regex }] : []
      )
    )
  );
}

/** Whoever reads Configs, from the input, a revision or a plan file, awaits this before their rules are run. */
export async function prepareRegexes(configs: readonly Config[]): Promise<void> {
  if (configs.some((config) => regexesOf(config).length > 0)) await loadRegexEngine();
}

/** Throws `InputError` for a bad pattern, and gives a warning for each that RE2 cannot run. */
export function checkRegexes(config: Config, place: string): string[] {
  return regexesOf(config).flatMap(({ rule, pattern }) => {
    try {
      const { warning } = compileRegex(pattern, "path");
      return warning ? [`In ${place}, ${rule} ${warning}`] : [];
    } catch (cause) {
      if (!(cause instanceof InputError)) throw cause;
      throw new InputError(`Validating config in ${place}: Expected ${rule} to be valid: ${cause.message}`, { cause });
    }
  });
}
