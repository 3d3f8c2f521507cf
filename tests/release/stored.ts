// deno-lint-ignore-file no-explicit-any
// Keeps what the release stored as fixtures, and puts it into another namespace of another cluster.
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { hostname } from "node:os";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import type { TestContext } from "../support/cluster.ts";
import { fixturePath } from "../support/paths.ts";
import { copyManifests } from "./past.ts";

type Stored = { namespace: string; kubeSystem: string; lock: string; objects: any[] };

const [STORED, PLAN] = ["stored.json", "billing.plan"].map((name) => fixturePath("release", name));

/** Owners come before what they own. */
const KINDS = [["v1", "ConfigMap"], ["v1", "Secret"], ["apps/v1", "Deployment"]];

function collection(t: TestContext, apiVersion: string, kind: string): string {
  return `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}/namespaces/${t.namespace}/${kind.toLowerCase()}s`;
}

const uidAt = async (t: TestContext, path: string) => (await t.api.request("GET", path)).body.metadata.uid;
const digest = (algorithm: string, data: string | Uint8Array) => createHash(algorithm).update(data).digest("hex");

export async function store(t: TestContext, { lock }: { lock: string }): Promise<void> {
  const objects = [];
  for (const [apiVersion, kind] of KINDS) {
    for (
      const { metadata, status: _, ...rest } of (await t.api.request("GET", collection(t, apiVersion, kind))).body.items
    ) {
      const { name, namespace, uid, labels, annotations, ownerReferences } = metadata;
      const kept = { name, namespace, uid, labels, annotations, ownerReferences };
      if (name !== "kube-root-ca.crt") objects.push({ apiVersion, kind, metadata: kept, ...rest });
    }
  }
  const kubeSystem = await uidAt(t, "/api/v1/namespaces/kube-system");
  const stored: Stored = { namespace: t.namespace, kubeSystem, lock: lock.replace(hostname(), "runner"), objects };
  Deno.writeTextFileSync(STORED, `${JSON.stringify(stored, null, 2)}\n`);
  Deno.copyFileSync(join(t.dir, "billing.plan"), PLAN);
}

/**
 * Leaves the test's namespace and directory as `livePast` would, less the encrypted plan. Nothing is changed in the
 * samples but the namespace, the UIDs, and the digests of those.
 */
export async function restore(t: TestContext): Promise<{ lock: string }> {
  const { namespace, kubeSystem, lock, objects }: Stored = JSON.parse(Deno.readTextFileSync(STORED));
  const planFile = Buffer.from(Deno.readFileSync(PLAN));
  const headerLength = planFile.indexOf("\n") + 1;
  const payload = planFile.subarray(headerLength);

  const swaps = new Map([[namespace, t.namespace], [kubeSystem, await uidAt(t, "/api/v1/namespaces/kube-system")]]);
  const identities = `${JSON.stringify(objects)}${gunzipSync(payload)}`.matchAll(
    new RegExp(`v1;${namespace}(/[^;]+?)(-ver-\\d+)?;`, "g"),
  );
  // The association label is a digest of an object's key, which starts with its namespace and has no version.
  for (const [, key] of identities) swaps.set(digest("md5", namespace + key), digest("md5", t.namespace + key));
  const moved = (text: string) => [...swaps].reduce((result, [from, to]) => result.replaceAll(from, to), text);
  const repacked = (bytes: Uint8Array) => gzipSync(moved(gunzipSync(bytes).toString()));

  for (const sample of objects) {
    const object = JSON.parse(moved(JSON.stringify(sample)));
    delete object.metadata.uid;
    if (object.data?.revision) {
      object.data.revision = repacked(Buffer.from(object.data.revision, "base64")).toString("base64");
    }
    const created = await t.api.create(`${collection(t, object.apiVersion, object.kind)}?fieldManager=kapp`, object);
    swaps.set(sample.metadata.uid, created.metadata.uid);
  }
  const plan = repacked(payload);
  const header = planFile.subarray(0, headerLength).toString().replace(
    digest("sha256", payload),
    digest("sha256", plan),
  );
  t.write("billing.plan", Buffer.concat([Buffer.from(header), plan]));
  copyManifests(t);
  return { lock };
}
