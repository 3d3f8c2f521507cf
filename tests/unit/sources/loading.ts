import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Readable } from "node:stream";
import { loadManifests } from "../../../lib/sources/load.ts";

export const configMap = (name: string) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;

/** A directory with these files, for `using`. */
export function directoryOf(files: Record<string, string | Uint8Array>) {
  const path = mkdtempSync(join(tmpdir(), "kapp-input-"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    writeFileSync(join(path, name), content);
  }
  return { path, at: (name: string) => join(path, name), [Symbol.dispose]: () => rmSync(path, { recursive: true }) };
}

/** Loads with an empty environment. The option `input` is what `-` reads. */
export async function load(sources: string[], { input = "", ...options } = {}) {
  const warnings: string[] = [];
  const stdin = () => Readable.from([Buffer.from(input)]);
  const files = await loadManifests(sources, { env: {}, stdin, onWarning: (text) => warnings.push(text), ...options });
  const manifests = files.flatMap((file) => file.manifests);
  return { files, manifests, warnings, names: manifests.map(({ resource }) => resource.metadata.name) };
}

/** The message of the `InputError` that a load must end in. */
export async function refusal(sources: string[], options = {}): Promise<string> {
  const error = await load(sources, options).then(() => assert.fail("The input was accepted"), (error) => error);
  assert.equal(error.name, "InputError", error.stack);
  return error.message;
}
