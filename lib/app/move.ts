import { inContext } from "../base/errors.ts";
import { ANNOTATION } from "../resource/names.ts";
import { type AppRef, describeApp } from "../model/events.ts";
import type { Cluster } from "../kube/cluster.ts";
import { CONFIG_MAP } from "../kube/known_types.ts";
import { StalePlanError } from "./errors.ts";
import { type AppRecord, plainName, QUALIFIED_SUFFIX, readRecord } from "./record.ts";
import { isAlreadyExists, isConflict, persistently } from "./retry.ts";

/** Stores a new record. If an earlier try's answer was lost, the record that it made is recognised by its label. */
export function createRecord(cluster: Cluster, record: AppRecord): Promise<AppRecord> {
  const { namespace, name = "" } = record.object.metadata;
  return persistently(async (repeated) => {
    try {
      return readRecord(await cluster.create(CONFIG_MAP, record.object));
    } catch (error) {
      const found = repeated && isAlreadyExists(error) && await cluster.get(CONFIG_MAP, { namespace, name });
      if (found && readRecord(found).spec.labelValue === record.spec.labelValue) return readRecord(found);
      throw inContext("Creating app", error);
    }
  });
}

export type Destination = AppRef & { qualified: boolean };

/** Moves a record to another name or namespace, if it is not there already. The app's objects are untouched. */
export async function moveRecord(cluster: Cluster, record: AppRecord, to: Destination): Promise<AppRecord> {
  const { name: oldName = "", namespace, labels, annotations, uid, resourceVersion } = record.object.metadata;
  const qualified = to.qualified || oldName.endsWith(QUALIFIED_SUFFIX);
  const name = plainName(to.name) + (qualified ? QUALIFIED_SUFFIX : "");
  if (name === oldName && to.namespace === namespace) return record;

  const marked = { ...annotations, ...(qualified && { [ANNOTATION.migrated]: "" }) };
  const metadata = { name, namespace: to.namespace, labels, annotations: marked };
  const moved = await createRecord(cluster, { ...record, object: { ...record.object, metadata } });
  await persistently(async () => {
    try {
      await cluster.delete(CONFIG_MAP, { namespace, name: oldName }, { uid, resourceVersion });
    } catch (error) {
      if (!isConflict(error)) throw inContext("Deleting app", error);
      // Another run is using the old record, and two records must never share one label.
      await deleteRecord(cluster, moved);
      throw new StalePlanError(`App ${describeApp(record.app)} changed while it was being renamed`);
    }
  });
  return moved;
}

export async function deleteRecord(cluster: Cluster, { object }: AppRecord): Promise<void> {
  const { namespace, name = "", uid } = object.metadata;
  await persistently(() => cluster.delete(CONFIG_MAP, { namespace, name }, { uid }));
}
