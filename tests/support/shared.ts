import { existsSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./paths.ts";

/** A path in the optional `shared` folder beside the checkout, or undefined if nothing is there. */
export function sharedPath(...parts: string[]): string | undefined {
  const path = join(ROOT, "..", "shared", ...parts);
  return existsSync(path) ? path : undefined;
}

/**
 * Options for `Deno.test` or `clusterTest` that skip the test, and say so, if that shared path is absent:
 * `clusterTest("name", body, needsShared("manifests"))`.
 */
export function needsShared(...parts: string[]): { ignore: boolean } {
  const ignore = sharedPath(...parts) === undefined;
  if (ignore) console.log(`Skipping tests that need ${join("..", "shared", ...parts)}, which is absent.`);
  return { ignore };
}
