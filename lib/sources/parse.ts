/** Manifests that a program already holds. Nothing is read or decrypted, and encrypted values are refused. */
import type { Manifest } from "../resource/manifest.ts";
import { type Json, parseJson, stringifyJson } from "../base/json.ts";
import { MAX_DEPTH } from "../yaml/limits.ts";
import { documentsOf } from "./documents.ts";
import { manifestsOf, throwProblems } from "./objects.ts";
import { at, Problems } from "./problems.ts";

/**
 * The manifests in YAML or JSON text. `source` is how messages name the text.
 *
 * @throws {InputError} One error that lists every problem.
 */
export function parseManifests(
  text: string,
  { source, onWarning }: { source: string; onWarning?: (text: string) => void },
): Manifest[] {
  const report = { problems: new Problems(), onWarning };
  const manifests = [...documentsOf(text, { ...report, source })].flatMap((document) => manifestsOf(document, report));
  throwProblems(report, manifests);
  return manifests;
}

/** `JSON.stringify` would turn NaN into null and a Map into `{}` without a word. A cycle counts as too deep. */
function isSerialisable(value: unknown, depth = 0): boolean {
  if (typeof value === "number") return Number.isFinite(value);
  if (typeof value !== "object" || value === null) return typeof value !== "function" && typeof value !== "symbol";
  if (depth >= MAX_DEPTH || value instanceof Map || value instanceof Set || ArrayBuffer.isView(value)) return false;
  return Object.values(value).every((item) => isSerialisable(item, depth + 1));
}

/**
 * Manifests from copies of plain objects, each counted as a document of `source`.
 *
 * @throws {InputError} One error that lists every problem.
 */
export function manifestsFromObjects(objects: readonly unknown[], source: string): Manifest[] {
  const report = { problems: new Problems() };
  const manifests = objects.flatMap((object, index) => {
    const origin = { source, document: index + 1 };
    if (object === undefined || !isSerialisable(object)) {
      report.problems.add(at(origin, `Expected JSON data with no cycle, nested at most ${MAX_DEPTH} levels deep`));
      return [];
    }
    const value: Json = parseJson(stringifyJson(object));
    return manifestsOf({ value, origin }, report);
  });
  throwProblems(report, manifests);
  return manifests;
}
