// Applies the plan of a delete, and then removes the apps' records.
import { dashList, messageOf } from "../resource/errors.ts";
import { describe, groupKind } from "../resource/resource.ts";
import { BUILT_IN_CONFIG } from "../rules/built_in.ts";
import { isOwned } from "../plan/identity.ts";
import type { Change } from "../plan/plan.ts";
import type { DeploySettings } from "../plan/settings.ts";
import type { Cluster } from "../kube/cluster.ts";
import type { App } from "../app/app.ts";
import { currentFootprint, withFootprint } from "../app/footprint.ts";
import { HeldRecord, type RecordEdit } from "../app/held_record.ts";
import { deleteAll, listChanges } from "../app/history.ts";
import { deleteRecord } from "../app/move.ts";
import { NEVER, timestamp, usedKinds, withSpec } from "../app/record.ts";
import { listPast, listRevisions, restorable } from "../app/revisions.ts";
import { findObjects } from "../app/search.ts";
import type { DeletePlan } from "../planner/plan_delete.ts";
import { yttProgram } from "../planner/ytt_program.ts";
import { ApplyError } from "../apply/errors.ts";
import { execute } from "../apply/execute.ts";
import { applyScope } from "./apply_scope.ts";
import { ANONYMOUS_HOLDER, type Run } from "./run.ts";
import type { DeleteOptions } from "./types.ts";

const KEPT_AFTER_PARTIAL_DELETE = 200;
const KEPT_AFTER_FAILED_DELETE = 5;

export type Deleting = Omit<DeleteOptions, "settings"> & { run: Run; settings: DeploySettings };

export async function carryOutDelete(
  cluster: Cluster,
  plan: DeletePlan,
  options: Deleting & { found: App[] },
): Promise<void> {
  const { run, settings, found: apps } = options;
  run.signal.throwIfAborted();
  const held = await holdAll(cluster, options);
  const homes = new Set<Change>(plan.homes.map((node) => plan.changes[node]));
  try {
    const applying = {
      run,
      settings,
      apps,
      deletingApps: plan.partial.length === 0,
      approved: true,
      held: [...held.values()],
    };
    const scope = await applyScope(cluster, plan.changes, {
      ...applying,
      config: BUILT_IN_CONFIG,
      ytt: yttProgram({}),
    });
    await execute(plan, {
      ...scope,
      beforeWrite: async (change) => {
        await scope.beforeWrite(change);
        if (!homes.has(change)) return;
        // The record is about to go with its namespace.
        for (const [app, record] of held) {
          if (app.ref.namespace === change.ref.name && held.delete(app)) await record.letGo();
        }
      },
    });
    await Promise.all(apps.map(async (app) => {
      const record = held.get(app);
      if (plan.partial.includes(app)) {
        return record && finish(cluster, record, { run, successful: true, keep: KEPT_AFTER_PARTIAL_DELETE });
      }
      if (!app.record || record) await removeApp(cluster, app, { ...options, plan, record });
      held.delete(app);
    }));
  } catch (error) {
    await Promise.all([...held].map(([app, record]) => {
      const keep = plan.partial.includes(app) ? KEPT_AFTER_PARTIAL_DELETE : KEPT_AFTER_FAILED_DELETE;
      return finish(cluster, record, { run, successful: false, keep });
    }));
    throw error;
  }
}

/** Locks are taken in one order, so that two runs over the same apps cannot each hold what the other waits for. */
async function holdAll(cluster: Cluster, options: Deleting & { found: App[] }): Promise<Map<App, HeldRecord>> {
  const { run: { emit, signal }, settings: { lock, lockTimeout: timeout, takeLock }, holder = ANONYMOUS_HOLDER } =
    options;
  const startedAt = timestamp(cluster.now());
  const edit: RecordEdit = (record) => {
    // The namespaces stay, or a later try by an account that cannot list across the cluster would miss objects.
    const lastChange = {
      startedAt,
      finishedAt: NEVER,
      description: "delete",
      namespaces: record.spec.lastChange.namespaces,
    };
    const begun = withSpec(record, { lastChange, lastChangeName: undefined });
    const footprint = currentFootprint(record);
    return footprint ? withFootprint(begun, { namespaces: footprint.namespaces }) : begun;
  };
  const held = new Map<App, HeldRecord>();
  try {
    for (const app of options.found.toSorted((a, b) => a.selector < b.selector ? -1 : 1)) {
      const terms = { holder: lock ? holder : undefined, edit, timeout, takeLock, emit, signal };
      if (app.record) held.set(app, await HeldRecord.take(cluster, app.record, terms));
    }
    return held;
  } catch (error) {
    await Promise.allSettled(
      [...held].map(([app, record]) => record.release((current) => withSpec(current, app.record!.spec))),
    );
    throw error;
  }
}

async function removeApp(
  cluster: Cluster,
  app: App,
  options: Deleting & { plan: DeletePlan; record?: HeldRecord },
): Promise<void> {
  const { run: { emit, signal }, settings, plan, record } = options;
  const seen = plan.changes.filter(({ live }) => isOwned(live)).map(({ ref }) => groupKind(ref));
  // Under the lock, no kind can have been added since the plan looked at all of them.
  const recorded = settings.lock && app.record && usedKinds(app.record.spec);
  const kinds = recorded ? [...recorded, ...seen] : undefined;
  if (!kinds && settings.wait) await cluster.discover({ signal, refresh: true });
  const [found, changes, revisions] = await Promise.all([
    settings.wait ? findObjects(cluster, app, { ...settings, kinds, bodies: () => false, emit, signal }) : undefined,
    app.record ? listChanges(cluster, app.record, { signal }) : [],
    app.record && listRevisions(cluster, app.record, { signal }),
  ]);
  const handled = new Set(plan.changes.map(({ live }) => live.metadata.uid));
  const left = found?.objects.filter((live) =>
    isOwned(live) && !live.metadata.deletionTimestamp && !handled.has(live.metadata.uid)
  );
  if (left?.length) throw new ApplyError(dashList("Expected all resources to be gone, but found", left.map(describe)));
  if (!record) return;

  await record.confirm();
  await deleteAll(cluster, [
    ...[...revisions?.values() ?? []].flatMap(({ parts }) => parts),
    ...changes.map(({ object }) => object),
  ]);
  await record.letGo();
  await deleteRecord(cluster, record.record);
}

async function finish(
  cluster: Cluster,
  held: HeldRecord,
  outcome: { run: Run; successful: boolean; keep: number },
): Promise<void> {
  const { run, successful, keep } = outcome;
  if (held.lost.aborted) return;
  try {
    const finishedAt = timestamp(cluster.now());
    await held.release((record) =>
      withSpec(record, { lastChange: { ...record.spec.lastChange, finishedAt, successful } })
    );
    const { changes, revisions } = await listPast(cluster, held.record, {});
    const good = restorable(changes, revisions);
    await deleteAll(
      cluster,
      changes.slice(keep).filter((change) => !good.includes(change)).map(({ object }) => object),
    );
  } catch (error) {
    run.warn(`Could not finish the app's record: ${messageOf(error)}`);
  }
}
