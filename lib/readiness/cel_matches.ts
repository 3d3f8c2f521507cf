// deno-lint-ignore no-import-prefix -- a script that imports the library does not see this project's import map.
import { type ASTNode, type Environment, EvaluationError } from "npm:@marcbachmann/cel-js@8.0.0";
import { InputError } from "../base/errors.ts";
import { compileRegex, type Regex } from "../base/regex.ts";

type Call = { ast: ASTNode; receiver?: ASTNode | null; args: ASTNode[] };

/** The parts of the library's checker and evaluator that a macro is given. */
type Checker = {
  check(node: ASTNode, scope: unknown): { kind: string; name: string };
  getType(name: string): unknown;
  createError(code: string, message: string, node: ASTNode): Error;
};
type Evaluator = { run(node: ASTNode, scope: unknown): unknown };

const NEEDS_STRINGS = "found no matching overload for 'matches', which takes two strings";

/**
 * A copy of `environment` whose `matches` is RE2's. The library refuses a second `string.matches`, but it looks for a
 * macro first, and by name alone. So this is a macro, declared on another type.
 */
export function withRe2Matches(environment: Environment, warn: (warning: string) => void): Environment {
  function regexOf(pattern: string): Regex | InputError {
    try {
      const regex = compileRegex(pattern, "cel");
      if (regex.warning) warn(regex.warning);
      return regex;
    } catch (error) {
      if (error instanceof InputError) return error;
      throw error;
    }
  }

  function expand({ ast, receiver, args }: Call) {
    const operands = receiver ? [receiver, ...args] : args;
    // A written pattern gets its warning or its refusal before anything is deployed.
    const written = operands[1].op === "value" && typeof operands[1].args === "string" && regexOf(operands[1].args);
    return {
      async: false,
      typeCheck(checker: Checker, _macro: unknown, scope: unknown) {
        if (written instanceof InputError) throw checker.createError("invalid_regex", written.message, operands[1]);
        const types = operands.map((operand) => checker.check(operand, scope));
        if (types.every(({ kind, name }) => kind === "dyn" || name === "string")) return checker.getType("bool");
        throw checker.createError("no_matching_overload", NEEDS_STRINGS, ast);
      },
      evaluate(evaluator: Evaluator, _macro: unknown, scope: unknown) {
        const [text, pattern] = operands.map((operand) => evaluator.run(operand, scope));
        if (typeof text !== "string" || typeof pattern !== "string") throw new EvaluationError(NEEDS_STRINGS);
        const regex = regexOf(pattern);
        if (regex instanceof InputError) throw new EvaluationError(regex.message);
        return regex.test(text);
      },
    };
  }

  return environment.clone()
    .registerFunction("list.matches(ast): bool", expand)
    .registerFunction("matches(ast, ast): bool", expand);
}
