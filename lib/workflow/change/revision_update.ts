import { equal, type Json } from "../../base/json.ts";
import { keyOf } from "../../resource/resource.ts";
import type { Plan } from "../../model/plan.ts";
import type { Revision } from "../../formats/revision.ts";
import type { CallOptions, Cluster } from "../../kube/cluster.ts";
import { listChanges } from "../../app/history.ts";
import type { AppRecord } from "../../app/record.ts";
import { listRevisions, loadRevision, replaceRevision } from "../../app/revisions.ts";

/**
 * A deploy that has no changes may still have new manifests, as when a hand edit has been copied into them. They must
 * then replace the last change's revision, or that edit would stay drift, and a rollback would undo it.
 *
 * This only reads. It gives the function that replaces the revision, or nothing if the revision is still right.
 */
export async function revisionUpdate(
  cluster: Cluster,
  plan: Plan,
  { record, signal }: CallOptions & { record: AppRecord },
): Promise<(() => Promise<void>) | undefined> {
  const { history, selection, labelling } = plan.settings;
  const { lastChange, lastChangeName = "" } = record.spec;
  if (history.rollbackRevisions === 0 || selection.changeFilter || !lastChange.successful) return undefined;
  const stored = (await listRevisions(cluster, record, { signal })).get(lastChangeName);
  if (!stored?.whole) return undefined;
  const old = await loadRevision(cluster, stored, { signal });
  const given = new Set(plan.manifests.map(({ resource }) => keyOf(resource)));
  const others = plan.partial ? old.manifests.filter(({ resource }) => !given.has(keyOf(resource))) : [];
  const next: Revision = {
    manifests: [...others, ...plan.manifests],
    userConfigs: plan.partial && plan.userConfigs.length === 0 ? old.userConfigs : plan.userConfigs,
    labelling,
  };
  if (equal(substanceOf(old), substanceOf(next))) return undefined;
  return async () => {
    const change = (await listChanges(cluster, record, { signal })).find(({ name }) => name === lastChangeName);
    if (change) await replaceRevision(cluster, next, { record, change, stored });
  };
}

/** What a revision deploys, in a form that ignores the order of its manifests and the files that they came from. */
function substanceOf({ manifests, userConfigs }: Revision): Json {
  const resources = Object.fromEntries(manifests.map(({ resource }) => [keyOf(resource), resource]));
  return { resources, userConfigs: userConfigs as unknown as Json };
}
