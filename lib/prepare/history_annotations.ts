// The annotations that record on an object what was applied: its identity, its `original` manifest and a hash.
import { Buffer } from "node:buffer";
import type { DiffContext } from "../diff/context.ts";
import { originalHash } from "../diff/hash.ts";
import { encodeOriginal, originalOf } from "../diff/original.ts";
import { withoutHistory } from "../diff/strip.ts";
import type { Manifest } from "../resource/manifest.ts";
import { ANNOTATION } from "../resource/names.ts";
import { annotation, hasAnnotation, type Resource, withAnnotations } from "../resource/resource.ts";
import { identityOf } from "./identity.ts";

/** The server's limit on all annotations together, less room for those that controllers add later. */
export const ANNOTATION_BUDGET = 256 * 1024 - 1024;

export function withIdentity(body: Resource): Resource {
  return withAnnotations(body, { [ANNOTATION.identity]: identityOf(body) });
}

/** The hash that kapp would record for a manifest once the server stores it as `stored`. */
export function hashFor(stored: Resource, manifest: Manifest, context: DiffContext): Promise<string> {
  return originalHash(withIdentity(stored), originalOf(manifest.resource, context.config), context);
}

/**
 * Adds the identity, `original` and hash annotations to `body`. The last two are left out if they would not fit, or for
 * decrypted input, which they would expose. If no `hash` is given, it is computed from `body`.
 */
export async function withHistory(
  body: Resource,
  manifest: Manifest,
  context: DiffContext & { hash?: string },
): Promise<Resource> {
  const bare = withIdentity(withoutHistory(body));
  if (manifest.decrypted || hasAnnotation(manifest.resource, ANNOTATION.disableOriginal)) return bare;
  const original = encodeOriginal(manifest.resource, context.config);
  const texts = [original, ...Object.entries(bare.metadata.annotations!).flat()];
  if (texts.reduce((size, text) => size + Buffer.byteLength(text), 0) > ANNOTATION_BUDGET) return bare;
  const hash = context.hash ?? await hashFor(bare, manifest, context);
  return withAnnotations(bare, { [ANNOTATION.original]: original, [ANNOTATION.originalHash]: hash });
}

export function sameHistory(a: Resource, b: Resource): boolean {
  return [ANNOTATION.identity, ANNOTATION.original, ANNOTATION.originalHash]
    .every((name) => annotation(a, name) === annotation(b, name));
}
