// Change records: one ConfigMap for each deploy of an app.
import { mapLimited } from "../base/concurrency.ts";
import { inContext } from "../base/errors.ts";
import { textField } from "../resource/fields.ts";
import { ANNOTATION, LABEL } from "../resource/names.ts";
import { hasAnnotation, type Resource } from "../resource/resource.ts";
import type { CallOptions, Cluster } from "../kube/cluster.ts";
import { CONFIG_MAP, SECRET } from "../kube/known_types.ts";
import { type AppRecord, type ChangeSpec, NEVER, readChangeSpec, writeChangeSpec } from "./record.ts";
import { isAlreadyExists, persistently } from "./retry.ts";

const LONGEST_LABEL_VALUE = 63;

export type ChangeRecord = { name: string; object: Resource; spec: ChangeSpec };

function read(object: Resource): ChangeRecord {
  const name = object.metadata.name!;
  try {
    return { name, object, spec: readChangeSpec(JSON.parse(textField(object, "data", "spec") ?? "")) };
  } catch {
    return { name, object, spec: { startedAt: object.metadata.creationTimestamp ?? NEVER, finishedAt: NEVER } };
  }
}

export function changePrefix(record: AppRecord): string {
  return `${record.app.name}-change-`;
}

/** Newest first, by start time. */
export async function listChanges(cluster: Cluster, record: AppRecord, options: CallOptions): Promise<ChangeRecord[]> {
  const ofApp = hasAnnotation(record.object, ANNOTATION.changesUseAppLabel)
    ? `${LABEL.changeAppLabel}=${record.spec.labelValue}`
    : `${LABEL.changeApp}=${record.app.name}`;
  const query = { namespace: record.app.namespace, labelSelector: `${LABEL.isAppChange}=,${ofApp}`, ...options };
  const started = ({ spec }: ChangeRecord): number => Date.parse(spec.startedAt) || 0;
  return (await cluster.list(CONFIG_MAP, query)).items.map(read)
    .sort((a, b) => started(b) - started(a) || (a.name < b.name ? -1 : 1));
}

/** Stores the record's `lastChange` under its `lastChangeName`. */
export function createChange(cluster: Cluster, record: AppRecord): Promise<ChangeRecord> {
  const { app, spec: { labelValue, lastChange, lastChangeName: name = "" } } = record;
  const labels = {
    [LABEL.isAppChange]: "",
    [LABEL.changeAppLabel]: labelValue,
    ...(app.name.length <= LONGEST_LABEL_VALUE && { [LABEL.changeApp]: app.name }),
  };
  const metadata = { name, generateName: changePrefix(record), namespace: app.namespace, labels };
  const object = { apiVersion: "v1", kind: "ConfigMap", metadata, data: { spec: writeChangeSpec(lastChange) } };
  return persistently(async (repeated) => {
    try {
      return read(await cluster.create(CONFIG_MAP, object));
    } catch (error) {
      const made = repeated && isAlreadyExists(error) && await cluster.get(CONFIG_MAP, metadata);
      if (made) return read(made);
      throw inContext("Creating app change", error);
    }
  });
}

export async function finishChange(cluster: Cluster, { object }: ChangeRecord, spec: ChangeSpec): Promise<void> {
  const metadata = { ...object.metadata, resourceVersion: undefined };
  await persistently(() => cluster.update(CONFIG_MAP, { ...object, metadata, data: { spec: writeChangeSpec(spec) } }));
}

/** Deletes objects that hold an app's own state. */
export async function deleteAll(cluster: Cluster, objects: readonly Resource[]): Promise<void> {
  await mapLimited(objects, 32, ({ kind, metadata: { namespace, name = "", uid } }) => {
    const type = kind === CONFIG_MAP.kind ? CONFIG_MAP : SECRET;
    return persistently(() => cluster.delete(type, { namespace, name }, { uid }));
  });
}
