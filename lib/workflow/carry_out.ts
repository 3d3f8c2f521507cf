// Applies a plan, and keeps the app's record, history and revisions around it.
import { createHash } from "node:crypto";
import { stringifyJson } from "../yaml/json.ts";
import { sortedUnique } from "../resource/collections.ts";
import { mapLimited } from "../resource/concurrency.ts";
import { inContext, messageOf } from "../resource/errors.ts";
import { LABEL } from "../resource/names.ts";
import { groupKind, keyOf } from "../resource/resource.ts";
import { generatedName } from "../plan/generated_name.ts";
import { KIND } from "../plan/kinds.ts";
import { CLUSTER_SCOPE } from "../plan/placement.ts";
import { describeChanges, type Plan } from "../plan/plan.ts";
import type { Cluster } from "../kube/cluster.ts";
import { NAMESPACE } from "../kube/known_types.ts";
import { currentFootprint, knownNamespaces, withFootprint } from "../app/footprint.ts";
import { HeldRecord, type RecordEdit } from "../app/held_record.ts";
import { changePrefix } from "../app/history.ts";
import { moveRecord } from "../app/move.ts";
import { type AppRecord, inUse, NEVER, timestamp, withSpec, writeRecordSpec } from "../app/record.ts";
import { isAlreadyExists, persistently } from "../app/retry.ts";
import type { Target } from "../planner/live_state.ts";
import { execute } from "../apply/execute.ts";
import { recordHistory } from "../apply/history_write.ts";
import { applyScope } from "./apply_scope.ts";
import { Chronicle } from "./chronicle.ts";
import type { Input } from "./planning.ts";
import { ANONYMOUS_HOLDER, type Run } from "./run.ts";
import { recordFor, withRecordLabels } from "./target.ts";
import type { DeployOptions } from "./types.ts";

export type CarryOptions = Pick<DeployOptions, "holder" | "onRecord"> & {
  run: Run;
  input: Input;
  target: Target;
  approved: boolean;
};

/** Throws `StalePlanError`, with nothing of the plan written, if another run has changed the app since it was made. */
export async function carryOut(cluster: Cluster, plan: Plan, options: CarryOptions): Promise<void> {
  const { run, target, input } = options;
  run.signal.throwIfAborted();
  const record = recordFor(target, plan.settings);
  if (!record) return applyChanges(cluster, plan, options);

  if (target.isNew) plan = await withHomeNamespace(cluster, plan);
  const held = await hold(cluster, record, { ...options, plan, edit: beginning(plan, timestamp(cluster.now())) });
  const chronicle = new Chronicle(cluster, { plan, run, config: input.config, before: record, record: held.record });
  let successful = false;
  try {
    await chronicle.open();
    await applyChanges(cluster, plan, { ...options, held, makeRoom: (namespace) => chronicle.makeRoom(namespace) });
    successful = true;
  } finally {
    const used: RecordEdit = (current) => successful ? narrowed(current, plan) : current;
    const lastChange = { ...held.record.spec.lastChange, finishedAt: timestamp(cluster.now()), successful };
    const json = writeRecordSpec(used(held.record).spec);
    await chronicle.close(lastChange);
    const ignore = (error: unknown): void => run.warn(`Could not finish the app's record: ${messageOf(error)}`);
    if (!held.lost.aborted) {
      await Promise.all([
        held.release((current) => withSpec(used(current), { lastChange })).catch(ignore),
        chronicle.trim(),
      ]);
    }
    await options.onRecord?.(json);
  }
}

/** What a deploy with no changes still does, without a lock or a change record. */
export async function tidyUp(cluster: Cluster, plan: Plan, options: CarryOptions): Promise<void> {
  const { settings } = plan;
  const found = recordFor(options.target, settings);
  let record = found && await relocated(cluster, found, plan);
  if (record && (options.target.isNew || withRecordLabels(record, settings.recordLabels) !== record)) {
    const edit: RecordEdit = (current) => covering(current, plan);
    ({ record } = await hold(cluster, record, { ...options, plan, edit, unlocked: true }));
  }
  const { run } = options;
  const amended = record && !options.target.isNew && mayOutdateRevision(plan, record) &&
    import("./history.ts").then(({ amendRevision }) => amendRevision(cluster, plan, { record, signal: run.signal }))
      .catch((error) => run.warn(`Could not update the revision: ${messageOf(error)}`));
  await Promise.all([refresh(cluster, plan, options), amended]);
  if (record) await options.onRecord?.(writeRecordSpec(record.spec));
}

/** A digest of which objects a deploy has and of its Config. It holds no values, since some of those are secret. */
function outlineOf({ manifests, userConfigs }: Plan): string {
  const keys = manifests.map(({ resource }) => keyOf(resource)).sort();
  return createHash("sha256").update(stringifyJson([keys, userConfigs])).digest("hex").slice(0, 32);
}

/** Whether a deploy with no changes may yet have new manifests. Most do not, and are spared reading the revision. */
function mayOutdateRevision(plan: Plan, record: AppRecord): boolean {
  if (plan.settings.rollbackRevisions === 0) return false;
  if (plan.refreshes.length > 0 || plan.manifests.some(({ decrypted }) => decrypted)) return true;
  const footprint = currentFootprint(record);
  return !plan.partial && footprint !== undefined && footprint.outline !== outlineOf(plan);
}

function relocated(cluster: Cluster, record: AppRecord, { app, settings }: Plan): Promise<AppRecord> {
  if (!record.object.metadata.uid) return Promise.resolve(record);
  return moveRecord(cluster, record, { ...app, qualified: settings.qualifiedRecordNames });
}

async function hold(
  cluster: Cluster,
  record: AppRecord,
  options: CarryOptions & { plan: Plan; edit: RecordEdit; unlocked?: boolean },
): Promise<HeldRecord> {
  const { plan, run: { emit, signal }, holder = ANONYMOUS_HOLDER } = options;
  const { lock, lockTimeout: timeout, takeLock, recordLabels } = plan.settings;
  return HeldRecord.take(cluster, await relocated(cluster, record, plan), {
    holder: lock && !options.unlocked ? holder : undefined,
    edit: (current) => options.edit(withRecordLabels(current, recordLabels)),
    timeout,
    takeLock,
    emit,
    signal,
  });
}

/** The record widened to every kind that the plan writes or has found, so that a killed run loses track of nothing. */
function covering(record: AppRecord, plan: Plan): AppRecord {
  const kinds = [...plan.manifests.map(({ resource }) => resource), ...plan.found.kinds];
  return kinds.length > 0 ? withSpec(record, inUse(kinds, record.spec)) : record;
}

function beginning(plan: Plan, startedAt: string): RecordEdit {
  const lastChange = {
    startedAt,
    finishedAt: NEVER,
    description: describeChanges(plan.changes),
    namespaces: plan.namespaces,
  };
  let lastChangeName: string | undefined;
  return (record) => {
    if (plan.settings.maxChanges > 0) lastChangeName ??= generatedName(changePrefix(record));
    const occupied = [...knownNamespaces(record), ...plan.found.namespaces];
    return footprinted(withSpec(covering(record, plan), { lastChange, lastChangeName }), plan, occupied);
  };
}

/** After a whole deploy has succeeded, the app is its manifests and nothing else. */
function narrowed(record: AppRecord, plan: Plan): AppRecord {
  if (plan.partial || plan.unlisted.length > 0) return record;
  return footprinted(withSpec(record, inUse(plan.manifests.map(({ resource }) => resource))), plan, []);
}

/** With our own state switched off, the footprint is written only when it says something that the record cannot. */
function footprinted(record: AppRecord, plan: Plan, occupied: readonly string[]): AppRecord {
  const own = plan.namespaces.filter((name) => name !== CLUSTER_SCOPE);
  const namespaces = sortedUnique([...own, ...occupied]);
  const saved = plan.cluster && plan.id;
  const wanted = plan.settings.lock || saved || namespaces.length > own.length;
  return withFootprint(record, wanted ? { namespaces, plan: saved, outline: outlineOf(plan) } : undefined);
}

/** A Namespace that is to hold its own app's record is created first and unlabelled, and the plan then adopts it. */
async function withHomeNamespace(cluster: Cluster, plan: Plan): Promise<Plan> {
  const home = plan.changes.find(({ op, ref }) =>
    op === "create" && groupKind(ref) === KIND.namespace && ref.name === plan.app.namespace
  );
  if (!home) return plan;
  const { [plan.label.key]: _app, [LABEL.association]: _association, ...labels } = home.desired!.metadata.labels ?? {};
  const bare = { ...home.desired!, metadata: { ...home.desired!.metadata, labels } };
  await persistently(() => cluster.create(NAMESPACE, bare)).catch((error) => {
    if (!isAlreadyExists(error)) throw inContext("Creating the app's namespace", error);
  });
  return { ...plan, changes: plan.changes.map((change) => change === home ? { ...change, adopts: true } : change) };
}

async function applyChanges(
  cluster: Cluster,
  plan: Plan,
  options: CarryOptions & { held?: HeldRecord; makeRoom?: (namespace: string) => Promise<boolean> },
): Promise<void> {
  const { run, input, target, held, makeRoom, approved } = options;
  const app = { ...target, record: held?.record };
  const applying = { ...input, run, settings: plan.settings, apps: [app], deletingApps: false, approved };
  const scope = await applyScope(cluster, plan.changes, { ...applying, held: held ? [held] : [] });
  const logs = plan.wantsLogs
    ? await (await import("./deploy_logs.ts")).followDeployLogs(cluster, plan, run)
    : undefined;
  try {
    await execute(plan, { ...scope, makeRoom });
  } finally {
    await logs?.finish();
  }
  await refresh(cluster, plan, options);
}

async function refresh(cluster: Cluster, { refreshes, settings }: Plan, { run, input }: CarryOptions): Promise<void> {
  const { signal, emit } = run;
  const discovery = await cluster.discover({ signal });
  await mapLimited(refreshes, settings.applyConcurrency, async ({ ref, live, manifest }) => {
    const type = discovery.find(ref.apiVersion, ref.kind);
    if (type) await recordHistory(live!, manifest!, { ...input, cluster, type, signal, emit });
  });
}
