import { inBackground } from "../resource/concurrency.ts";
import { inContext, KappError, messageOf } from "../resource/errors.ts";
import { DEPLOY_DEFAULTS } from "../plan/settings.ts";
import type { Cluster } from "../kube/cluster.ts";
import { type Target, withListsAhead } from "../planner/live_state.ts";
import { ApplyError, WaitError } from "../apply/errors.ts";
import { converge } from "./converge.ts";
import { readInput } from "./planning.ts";
import { Run, withDefaults } from "./run.ts";
import { openTarget, warmUp } from "./target.ts";
import type { DeployOptions, RunResult } from "./types.ts";

/** After slow input, such as a pipe, what was read before it is read again. */
const FRESH_FOR = 5000;

/** Makes an app match its manifests: plans, shows the plan, asks, applies, waits and prunes. */
export function deploy(connection: Cluster, options: DeployOptions): Promise<RunResult> {
  const run = new Run(connection, options);
  const { cluster } = run;
  const settings = withDefaults(DEPLOY_DEFAULTS, options.settings);
  return run.guard(async () => {
    const open = (): Promise<Target> => openTarget(cluster, options.app, { run, settings, waits: false });
    const began = performance.now();
    const opening = inBackground(
      open().then((target) => withListsAhead(cluster, target, { settings, signal: run.signal })),
    );
    warmUp(cluster, run);
    const input = await readInput(options, run).catch(async (error) => {
      await opening;
      throw error;
    });
    const stale = performance.now() - began >= FRESH_FOR;
    if (stale) await cluster.discover({ signal: run.signal, refresh: true });
    const target = await (stale ? open() : opening);
    try {
      return await converge(cluster, target, { ...options, run, input, settings });
    } catch (error) {
      const wroteSomething = error instanceof ApplyError || error instanceof WaitError;
      if (!settings.rollbackOnFailure || !wroteSomething || run.signal.aborted) throw error;
      throw await afterRollback(cluster, error, { ...options, run });
    }
  });
}

/** Returns to the last good revision, and gives the deploy's error with a word on how that went. */
async function afterRollback(
  cluster: Cluster,
  failure: KappError,
  options: DeployOptions & { run: Run },
): Promise<KappError> {
  const { app, run, signal, view, holder, env, settings } = options;
  const { rollback } = await import("./rollback.ts");
  run.emit({ type: "message", text: "The deploy failed, and is being rolled back" });
  const whole = { ...settings, filter: undefined, changeFilter: undefined };
  const outcome = await rollback(cluster, {
    app,
    signal,
    view,
    holder,
    env,
    settings: whole,
    onEvent: run.emit,
    afterFailure: true,
  }).then(
    () => "The app was rolled back to its last good revision.",
    (error) => messageOf(inContext("Rolling back failed too", error)),
  );
  failure.hint = [failure.hint, outcome].filter(Boolean).join("\n");
  return failure;
}
