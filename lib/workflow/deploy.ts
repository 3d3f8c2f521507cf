import { inBackground } from "../resource/concurrency.ts";
import { DEFAULT_SETTINGS, withOverrides } from "../plan/settings.ts";
import type { Cluster } from "../kube/cluster.ts";
import { activeLock } from "../app/lock.ts";
import { type Target, withListsAhead } from "../planner/live_state.ts";
import type { AppPlan } from "./change/app_plan.ts";
import type { Outcome } from "./change/outcome.ts";
import { runPlans } from "./change/pipeline.ts";
import { appPlanOf, planManifests, readInput } from "./planning.ts";
import { rollbackOnFailure } from "./rollback_on_failure.ts";
import { Run } from "./run.ts";
import { openTarget, warmUp } from "./target.ts";
import type { DeployOptions } from "./types.ts";

/** After slow input, such as a pipe, what was read before it is read again. */
const FRESH_FOR = 5000;

/** Makes an app match its manifests: plans, shows the plan, asks, applies, waits and prunes. */
export function deploy(connection: Cluster, options: DeployOptions): Promise<Outcome> {
  const run = new Run(connection, options);
  return runPlans(run, () => planFromManifests(run, options), options);
}

async function planFromManifests(run: Run, options: DeployOptions): Promise<AppPlan[]> {
  const { cluster, signal } = run;
  const { app, preview, env, onRecord } = options;
  const settings = withOverrides(DEFAULT_SETTINGS, options.settings);
  const open = (waits: boolean): Promise<Target> => openTarget(cluster, app, { run, settings, waits });
  const began = performance.now();
  const opening = inBackground(open(false).then((target) => withListsAhead(cluster, target, { settings, signal })));
  warmUp(cluster, run);
  const input = await readInput(options, run).catch(async (error) => {
    await opening;
    throw error;
  });
  const stale = performance.now() - began >= FRESH_FOR;
  if (stale) await cluster.discover({ signal, refresh: true });
  const opened = await (stale ? open(false) : opening);

  async function plan(target: Target): Promise<AppPlan[]> {
    const purpose = preview ? "preview" : "deploy";
    const planned = await planManifests(cluster, target, { run, input, settings, purpose });
    return [{
      ...appPlanOf(cluster, planned, { run, input, onRecord }),
      planAgain: async () => await plan(await open(true)),
      planRollback: rollbackOnFailure({ app, settings, env }),
    }];
  }
  // A plan made in the middle of another run would be out of date before it was read.
  const busy = !preview && opened.record && activeLock(opened.record, cluster.now());
  return await plan(busy ? await open(true) : opened);
}
