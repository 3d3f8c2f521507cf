import { inContext } from "../base/errors.ts";
import type { Resource } from "../resource/resource.ts";
import type { Expression } from "./cel.ts";
import type { Readiness } from "./readiness.ts";
import { failed, READY, waiting } from "./status.ts";

const PARTS = ["ready", "failed", "message"] as const;
type Part = typeof PARTS[number];

export type CelSources = Partial<Record<Part, string>>;

export type CelRule = {
  usesAssociated: boolean;
  /** `undefined` if the object has not failed and there is no `ready` expression. */
  verdict(resource: Resource, associated: Resource[]): Readiness | undefined;
};

/** `place` is where the expression was written, for warnings. */
export type Compile = (source: string, type: "bool" | "string", place: string) => Expression;

/** `placeOf` says where an expression was written, for the error that refuses it. */
export function compileCelRule(
  sources: CelSources,
  options: { compile: Compile; placeOf: (part: Part) => string },
): CelRule {
  const expressions: Partial<Record<Part, Expression>> = {};
  for (const part of PARTS) {
    const source = sources[part];
    if (source === undefined) continue;
    try {
      expressions[part] = options.compile(source, part === "message" ? "string" : "bool", options.placeOf(part));
    } catch (error) {
      throw inContext(`Invalid CEL expression in ${options.placeOf(part)}`, error);
    }
  }
  const quote = (part: Part) => `'${sources[part]?.trim().replace(/\s+/g, " ")}'`;

  function verdict(resource: Resource, associated: Resource[]): Readiness | undefined {
    const evaluate = (part: Part) => expressions[part]?.evaluate(resource, associated);
    const broken = (part: Part, error: string): Readiness => ({
      state: "error",
      reason: `Evaluating ${quote(part)}: ${error}`,
    });
    const messageOr = (fallback: string) => {
      const message = evaluate("message");
      if (message && "error" in message) return `${fallback} (evaluating ${quote("message")}: ${message.error})`;
      return message && "value" in message && message.value ? String(message.value) : fallback;
    };

    // A field that reports failure is usually absent from a healthy object, so a missing one means "not failed".
    const failure = evaluate("failed");
    if (failure && "error" in failure) return broken("failed", failure.error);
    if (failure && "value" in failure && failure.value) return failed(messageOr(`Failed because ${quote("failed")}`));

    const ready = evaluate("ready");
    if (!ready) return undefined;
    if ("error" in ready) return broken("ready", ready.error);
    if ("missing" in ready) return waiting(messageOr(`Waiting for ${quote("ready")} (${ready.missing})`));
    return ready.value ? READY : waiting(messageOr(`Waiting for ${quote("ready")}`));
  }

  return { usesAssociated: Object.values(expressions).some(({ usesAssociated }) => usesAssociated), verdict };
}
