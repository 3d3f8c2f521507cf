// Applies a plan, and keeps the app's record, history and revisions around it.
import { mapLimited } from "../resource/concurrency.ts";
import { inContext, messageOf } from "../resource/errors.ts";
import { LABEL } from "../resource/names.ts";
import { groupKind } from "../resource/resource.ts";
import { KIND } from "../plan/kinds.ts";
import type { Plan } from "../plan/plan.ts";
import type { Cluster } from "../kube/cluster.ts";
import { NAMESPACE } from "../kube/known_types.ts";
import { HeldRecord, type RecordEdit } from "../app/held_record.ts";
import { moveRecord } from "../app/move.ts";
import { type AppRecord, timestamp, withSpec, writeRecordSpec } from "../app/record.ts";
import { isAlreadyExists, persistently } from "../app/retry.ts";
import type { Target } from "../planner/live_state.ts";
import { execute } from "../apply/execute.ts";
import { recordHistory } from "../apply/history_write.ts";
import { applyScope } from "./apply_scope.ts";
import { Chronicle } from "./chronicle.ts";
import type { Input } from "./planning.ts";
import { beginning, covering, mayOutdateRevision, narrowed } from "./record_edits.ts";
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

/** A Namespace that is to hold its own app's record is created first and unlabelled, and the plan then adopts it. */
async function withHomeNamespace(cluster: Cluster, plan: Plan): Promise<Plan> {
  const home = plan.changes.find(({ op, ref }) =>
    op === "create" && groupKind(ref) === KIND.namespace && ref.name === plan.app.namespace
  );
  if (home?.op !== "create") return plan;
  const { [plan.label.key]: _app, [LABEL.association]: _association, ...labels } = home.desired.metadata.labels ?? {};
  const bare = { ...home.desired, metadata: { ...home.desired.metadata, labels } };
  await persistently(() => cluster.create(NAMESPACE, bare)).catch((error) => {
    if (!isAlreadyExists(error)) throw inContext("Creating the app's namespace", error);
  });
  return { ...plan, changes: plan.changes.map((change) => change === home ? { ...home, adopts: true } : change) };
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
    if (type) await recordHistory(live, manifest, { ...input, cluster, type, signal, emit });
  });
}
