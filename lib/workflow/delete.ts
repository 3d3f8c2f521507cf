import { uniqueBy } from "../resource/collections.ts";
import { BUILT_IN_CONFIG } from "../rules/built_in.ts";
import type { AppRef, PlanView } from "../plan/events.ts";
import { destroys } from "../plan/plan.ts";
import { DELETE_DEFAULTS, DEPLOY_DEFAULTS } from "../plan/settings.ts";
import { checkStrategies } from "../plan/strategies.ts";
import type { Cluster } from "../kube/cluster.ts";
import { type App, appOf, describeApp, elsewhereHint, findApp } from "../app/app.ts";
import { cascades, checkCascades } from "../app/cascade.ts";
import { StalePlanError } from "../app/errors.ts";
import { whenUnlocked } from "../app/lock.ts";
import { type DeletePlan, describeKept, planDelete } from "../planner/plan_delete.ts";
import { carryOutDelete, type Deleting } from "./carry_out_delete.ts";
import { learnRevisions } from "./inspect.ts";
import { MOST_PLANS, Run, withDefaults } from "./run.ts";
import { warmUp } from "./target.ts";
import type { DeleteOptions, RunResult } from "./types.ts";
import { viewChanges } from "./view.ts";

/** Deletes apps, after one plan and one confirmation. An app that does not exist is no error. */
export function deleteApps(connection: Cluster, options: DeleteOptions): Promise<RunResult> {
  const run = new Run(connection, options);
  const { cluster } = run;
  const deleting = {
    ...options,
    run,
    settings: { ...DEPLOY_DEFAULTS, ...withDefaults(DELETE_DEFAULTS, options.settings) },
  };
  return run.guard(async () => {
    warmUp(cluster, run);
    for (let plans = 1;; plans++) {
      const apps = await findApps(cluster, deleting);
      if (apps.length === 0) return { changed: false, found: false };
      const { plan, view } = await propose(cluster, apps, deleting);
      const result = { changed: plan.changes.length > 0, found: true };
      if (options.preview) return result;
      await options.confirm?.(view);
      try {
        await carryOutDelete(cluster, plan, { ...deleting, found: apps });
        return result;
      } catch (error) {
        if (!(error instanceof StalePlanError) || options.confirm || plans === MOST_PLANS) throw error;
        run.emit({ type: "message", text: `${error.message}, so it is planned again` });
        await cluster.discover({ signal: run.signal, refresh: true });
      }
    }
  });
}

async function findApps(cluster: Cluster, { apps, previousApp, run, settings, preview }: Deleting): Promise<App[]> {
  const { emit, signal } = run;
  const find = async (ref: AppRef): Promise<App | undefined> => {
    const app = await findApp(cluster, ref, { signal });
    if (!app?.record || preview || !settings.lock || settings.takeLock) return app;
    const record = await whenUnlocked(cluster, app.record, { timeout: settings.lockTimeout, emit, signal });
    return record && appOf(record);
  };
  const found = await Promise.all(apps.map(find));
  const missing = apps.filter((_, index) => !found[index]);
  if (previousApp && apps.length === 1 && !found[0]) {
    const previous = { ...apps[0], name: previousApp };
    found[0] = await find(previous);
    missing.splice(0, 1, ...found[0] ? [] : [previous, apps[0]]);
  }
  for (const ref of missing) {
    emit({
      type: "message",
      text: `App ${describeApp(ref)} does not exist${await elsewhereHint(cluster, ref, { signal })}`,
    });
  }
  return uniqueBy(found.filter((app) => app !== undefined), ({ selector }) => selector);
}

async function propose(
  cluster: Cluster,
  apps: App[],
  { run, settings }: Deleting,
): Promise<{ plan: DeletePlan; view: PlanView }> {
  if (run.view.diffs) await learnRevisions(cluster, apps, run);
  const { emit, signal, masker } = run;
  const plan = await planDelete(cluster, { apps, settings, bodies: Boolean(run.view.diffs), emit, signal });
  const { changes } = plan;
  for (const { live } of changes) masker.learn(live);
  const view = viewChanges(apps.map(({ ref }) => ref), plan, { ...run.view, config: BUILT_IN_CONFIG, masker });
  emit({ type: "planned", plan: view });
  const spared = plan.partial.map(({ ref }) =>
    `App ${describeApp(ref)} will not be fully deleted because some resources are excluded by filters`
  );
  for (const text of [...spared, ...describeKept(plan.kept)]) emit({ type: "message", text });

  checkStrategies(changes);
  const containers = changes.filter((change) => destroys(change) && cascades(change)).map(({ ref }) => ref);
  const deletingApps = plan.partial.length === 0;
  await checkCascades(cluster, containers, { apps, deletingApps, changes, allow: settings.allowCascade, emit, signal });
  return { plan, view };
}
