import { field, numberField, textField } from "../resource/fields.ts";
import { OURS } from "../resource/names.ts";
import { annotation, type Resource } from "../resource/resource.ts";
import type { Json } from "../base/json.ts";
import type { Readiness } from "./readiness.ts";
import { READY } from "./status.ts";

const FORMAT_VERSION = 1;

/**
 * What a controller says in the verdict annotation: `{"version":1,"generation":3,"state":"failed","reason":"…"}`.
 * It is `undefined` if there is none, or if it speaks of another generation.
 */
export function reportedVerdict(resource: Resource): Readiness | undefined {
  const text = annotation(resource, OURS.verdict);
  if (text === undefined) return undefined;
  let report: Json;
  try {
    report = JSON.parse(text);
  } catch {
    return malformed("be JSON");
  }
  if (field(report, "version") !== FORMAT_VERSION) return malformed(`have "version": ${FORMAT_VERSION}`);

  if (resource.metadata.generation !== undefined) {
    const generation = numberField(report, "generation");
    if (generation === undefined) return malformed('have a number as "generation"');
    if (generation !== resource.metadata.generation) return undefined;
  }

  const state = textField(report, "state");
  if (state === "ready") return READY;
  if (state !== "waiting" && state !== "failed") return malformed('have "ready", "waiting" or "failed" as "state"');
  return { state, reason: textField(report, "reason") || `Reported as ${state} by its controller` };
}

function malformed(expectation: string): Readiness {
  return { state: "error", reason: `Expected annotation '${OURS.verdict}' to ${expectation}` };
}
