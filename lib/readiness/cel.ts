// deno-lint-ignore no-import-prefix -- a script that imports the library does not see this project's import map.
import { Environment, EvaluationError } from "npm:@marcbachmann/cel-js@8.0.0";
import { InputError, messageOf } from "../base/errors.ts";
import type { Resource } from "../resource/resource.ts";
import { isObject, type Json } from "../base/json.ts";
import { withRe2Matches } from "./cel_matches.ts";

/** `missing` means that the expression read a field or item that is not there, which a later state may have. */
export type Outcome = { value: boolean | string } | { missing: string } | { error: string };

export type Expression = {
  usesAssociated: boolean;
  evaluate(self: Resource, associated: Resource[]): Outcome;
};

const MISSING = ["no_such_key", "index_out_of_bounds"];

const BASE = new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false })
  .registerVariable("self", "map")
  .registerVariable("associated", "list");

/**
 * Checks an expression's syntax, names and result type. This module is heavy: import it only when it is needed. An
 * expression with `matches` needs `loadRegexEngine` too, and `warn` hears of its patterns that are not RE2's.
 */
export function compile(source: string, type: "bool" | "string", warn: (warning: string) => void): Expression {
  const environment = source.includes("matches") ? withRe2Matches(BASE, warn) : BASE;
  const { error, type: found } = environment.check(source);
  if (error) throw new InputError(`${error.summary}${error.range ? ` at character ${error.range.start + 1}` : ""}`);
  if (found !== type && found !== "dyn") throw new InputError(`Expected it to give a ${type}, but it gives ${found}`);

  const run = environment.parse(source);
  const usesAssociated = mentionsAssociated(run.ast);
  return {
    usesAssociated,
    evaluate(self, associated) {
      try {
        const value = run({ self: toCel(self), associated: usesAssociated ? associated.map(toCel) : [] });
        const typed = type === "bool" ? typeof value === "boolean" : typeof value === "string";
        return typed ? { value } : { error: `Expected it to give a ${type}` };
      } catch (error) {
        if (!(error instanceof EvaluationError)) return { error: messageOf(error) };
        return MISSING.includes(error.code) ? { missing: error.summary } : { error: error.summary };
      }
    },
  };
}

function mentionsAssociated(node: unknown): boolean {
  if (Array.isArray(node)) return node.some(mentionsAssociated);
  return isObject(node) && (node.op === "id" ? node.args === "associated" : mentionsAssociated(node.args));
}

/** Whole numbers become CEL ints, so that arithmetic with literals works, and null fields are absent, as in Kubernetes. */
function toCel(value: Json): unknown {
  if (typeof value === "number") return Number.isSafeInteger(value) ? BigInt(value) : value;
  if (Array.isArray(value)) return value.map(toCel);
  if (!isObject(value)) return value;
  const map = new Map<string, unknown>();
  for (const [key, item] of Object.entries(value)) if (item !== undefined && item !== null) map.set(key, toCel(item));
  return map;
}
