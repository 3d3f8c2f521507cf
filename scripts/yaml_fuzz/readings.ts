/** How kubectl and kapp read the same texts. Each text is the end of a manifest, after a header that is added here. */
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type JsonObject, stringifyJson } from "../../lib/base/json.ts";
import { readYamlValue, YamlError } from "../../lib/yaml/read.ts";
import { ensurePrograms } from "../sandbox/programs.ts";

/** The fields after the header, or `undefined` for a refusal. Numbers are doubles, and -0 is 0. */
export type Reading = JsonObject | undefined;

function manifest(text: string, index: number): string {
  return `apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: "${index}"}\n${text}`;
}

function withoutHeader({ apiVersion: _apiVersion, kind: _kind, metadata: _metadata, ...rest }: JsonObject): Reading {
  return JSON.parse(stringifyJson(rest), (_key, value) => value === 0 ? 0 : value);
}

/** One run of kubectl, with no cluster. Each text has a file of its own, because kubectl leaves a file at an error. */
export async function kubectlReadings(texts: readonly string[]): Promise<Reading[]> {
  const { kubectl } = await ensurePrograms(["kubectl"]);
  const dir = mkdtempSync(join(tmpdir(), "kapp-yaml-"));
  try {
    texts.forEach((text, index) => writeFileSync(join(dir, `${index}.yaml`), manifest(text, index)));
    const args = ["patch", "--local", "-f", dir, "--type=merge", "-p", "{}", "-o", 'jsonpath={@}{"\\n"}'];
    const run = spawnSync(kubectl, args, { encoding: "utf8", env: { KUBECONFIG: "/dev/null" }, maxBuffer: 2 ** 28 });
    if (!run.stdout) throw new Error(`kubectl read nothing: ${run.error ?? run.stderr}`);
    const readings: Reading[] = texts.map(() => undefined);
    for (const line of run.stdout.trimEnd().split("\n")) {
      const object = JSON.parse(line);
      readings[Number(object.metadata.name)] = withoutHeader(object);
    }
    return readings;
  } finally {
    rmSync(dir, { recursive: true });
  }
}

export function kappReading(text: string): Reading {
  try {
    return withoutHeader(readYamlValue(manifest(text, 0)) as JsonObject);
  } catch (error) {
    if (error instanceof YamlError) return undefined;
    throw error;
  }
}
