// Revisions: the whole app as of one successful change, in gzipped Secrets that the change record owns.
import { Buffer } from "node:buffer";
import { parseJson, stringifyJson } from "../yaml/json.ts";
import { append } from "../resource/collections.ts";
import { KappError } from "../resource/errors.ts";
import { textField } from "../resource/fields.ts";
import type { Manifest } from "../resource/manifest.ts";
import { OURS } from "../resource/names.ts";
import { annotation, type Resource } from "../resource/resource.ts";
import type { Config } from "../rules/config.ts";
import { prepareRegexes } from "../rules/regexes.ts";
import type { DeploySettings } from "../plan/settings.ts";
import type { CallOptions, Cluster } from "../kube/cluster.ts";
import { isApiError } from "../kube/errors.ts";
import { SECRET } from "../kube/known_types.ts";
import { type ChangeRecord, listChanges } from "./history.ts";
import type { AppRecord } from "./record.ts";
import { isAlreadyExists, persistently } from "./retry.ts";

const FORMAT = 1;
const PART_BYTES = 1000 * 1000;

export type Revision = {
  /** In their final namespaces, and under their bare names if versioned. */
  manifests: Manifest[];
  userConfigs: Config[];
  labelling: Pick<DeploySettings, "labelScoping" | "defaultLabelScopingRules">;
};

/** A revision's Secrets, in order and without their data. It is `whole` unless storing it was cut short. */
export type StoredRevision = { change: string; parts: Resource[]; whole: boolean };

type PartNote = { version: number; change: string; part: number; parts: number };

function noteOn(secret: Resource): PartNote | undefined {
  try {
    return JSON.parse(annotation(secret, OURS.revision) ?? "") ?? undefined;
  } catch {
    return undefined;
  }
}

/** By change name. An account that may not list Secrets sees none. */
export async function listRevisions(
  cluster: Cluster,
  record: AppRecord,
  { signal }: CallOptions,
): Promise<Map<string, StoredRevision>> {
  const labelSelector = `${OURS.revisionOf}=${record.spec.labelValue}`;
  const listing = await cluster.list(SECRET, {
    namespace: record.app.namespace,
    labelSelector,
    metadataOnly: true,
    signal,
  })
    .catch((error) => {
      if (!isApiError(error, 403)) throw error;
      return { items: [] };
    });
  const byChange = new Map<string, Resource[]>();
  for (const secret of listing.items) if (noteOn(secret)) append(byChange, noteOn(secret)!.change, secret);
  return new Map([...byChange].map(([change, parts]) => {
    parts.sort((a, b) => noteOn(a)!.part - noteOn(b)!.part);
    return [change, { change, parts, whole: parts.length === noteOn(parts[0])!.parts }];
  }));
}

/** An app's changes, newest first, and their revisions, in one round trip. */
export async function listPast(
  cluster: Cluster,
  record: AppRecord,
  options: CallOptions,
): Promise<{ changes: ChangeRecord[]; revisions: Map<string, StoredRevision> }> {
  const [changes, revisions] = await Promise.all([
    listChanges(cluster, record, options),
    listRevisions(cluster, record, options),
  ]);
  return { changes, revisions };
}

/** Returns the Secrets that it made, without their data. */
export async function storeRevision(
  cluster: Cluster,
  revision: Revision,
  { record, change }: { record: AppRecord; change: ChangeRecord },
): Promise<Resource[]> {
  const { gzipSync } = await import("node:zlib");
  const bytes = gzipSync(stringifyJson({ version: FORMAT, ...revision }));
  const parts = Math.ceil(bytes.length / PART_BYTES);
  const stored: Resource[] = [];
  for (let part = 0; part < parts; part++) {
    const note: PartNote = { version: FORMAT, change: change.name, part, parts };
    const metadata = {
      name: `${change.name}.revision.${part}`,
      namespace: record.app.namespace,
      labels: { [OURS.revisionOf]: record.spec.labelValue },
      annotations: { [OURS.revision]: JSON.stringify(note) },
      ownerReferences: [{ apiVersion: "v1", kind: "ConfigMap", name: change.name, uid: change.object.metadata.uid! }],
    };
    const data = { revision: bytes.subarray(part * PART_BYTES, (part + 1) * PART_BYTES).toString("base64") };
    const secret = { apiVersion: "v1", kind: "Secret", metadata, type: OURS.revision, immutable: true, data };
    await persistently(() => cluster.create(SECRET, secret)).catch((error) => {
      if (!isAlreadyExists(error)) throw error;
    });
    stored.push({ apiVersion: "v1", kind: "Secret", metadata });
  }
  return stored;
}

export async function loadRevision(cluster: Cluster, stored: StoredRevision, options: CallOptions): Promise<Revision> {
  const { gunzipSync } = await import("node:zlib");
  const secrets = await Promise.all(
    stored.parts.map(({ metadata: { namespace, name = "" } }) => cluster.get(SECRET, { namespace, name }, options)),
  );
  let revision: Revision & { version: number };
  try {
    const bytes = Buffer.concat(secrets.map((secret) => Buffer.from(textField(secret, "data", "revision")!, "base64")));
    revision = parseJson(gunzipSync(bytes).toString()) as unknown as typeof revision;
  } catch (cause) {
    throw new KappError(`The revision of change '${stored.change}' is damaged`, { cause });
  }
  if (revision.version === FORMAT) return await prepareRegexes(revision.userConfigs).then(() => revision);
  throw new KappError(
    `The revision of change '${stored.change}' has format ${revision.version}: upgrade kapp to use it`,
  );
}

/** The changes that can be returned to, newest first. */
export function restorable(changes: readonly ChangeRecord[], revisions: Map<string, StoredRevision>): ChangeRecord[] {
  return changes.filter(({ name, spec }) => spec.successful && revisions.get(name)?.whole);
}
