import type { Context } from "npm:hono@5.0.3";
import { AppNotFoundError } from "../app/errors.ts";
import { InputError, KappError, messageOf } from "../base/errors.ts";
import type { Problem } from "./wire.ts";

export function problemOf(error: unknown): Problem {
  // Some of the wording kept for scripts ends in a colon with nothing after it.
  return { message: messageOf(error).replace(/:\s*$/, ""), hint: error instanceof KappError ? error.hint : undefined };
}

/** Answers a failed request with words that the page can show. */
export function answerProblem(error: Error, c: Context): Response {
  return c.json(problemOf(error), statusOf(error));
}

function statusOf(error: Error): 400 | 404 | 500 | 502 {
  if (error instanceof AppNotFoundError) return 404;
  if (error instanceof InputError) return 400;
  return error instanceof KappError ? 502 : 500;
}
