// The course that a deploy and a rollback share, from an opened app to an applied plan.
import type { Plan } from "../plan/plan.ts";
import type { Cluster } from "../kube/cluster.ts";
import { StalePlanError } from "../app/errors.ts";
import { activeLock } from "../app/lock.ts";
import { writeRecordSpec } from "../app/record.ts";
import type { Target } from "../planner/live_state.ts";
import { carryOut, tidyUp } from "./carry_out.ts";
import { type ProposalOptions, propose } from "./planning.ts";
import { MOST_PLANS } from "./run.ts";
import { openTarget, recordFor } from "./target.ts";
import type { DeployOptions, RunOptions, RunResult } from "./types.ts";

export type ConvergeOptions = RunOptions & Pick<DeployOptions, "onRecord"> & Omit<ProposalOptions, "purpose">;

export async function converge(cluster: Cluster, opened: Target, options: ConvergeOptions): Promise<RunResult> {
  const { run, settings, preview, confirm, onRecord } = options;
  // A plan made in the middle of another run would be out of date before it was read.
  const busy = !preview && opened.record && activeLock(opened.record, cluster.now());
  for (let plans = 1;; plans++) {
    const current = plans === 1 && !busy
      ? opened
      : await openTarget(cluster, opened.ref, { run, settings, waits: true });
    const { plan, target, view } = await propose(cluster, current, {
      ...options,
      purpose: preview ? "preview" : "deploy",
    });
    const changed = plan.changes.length > 0;
    if (preview) {
      const record = recordFor(target, settings);
      if (record) await onRecord?.(writeRecordSpec(record.spec));
      return { changed, found: true };
    }
    if (changed) {
      await preflight(cluster, plan, options);
      await confirm?.(view);
    }
    try {
      await (changed ? carryOut : tidyUp)(cluster, plan, { ...options, target, approved: confirm !== undefined });
      return { changed, found: true };
    } catch (error) {
      if (!(error instanceof StalePlanError) || (confirm && changed) || plans === MOST_PLANS) throw error;
      run.emit({ type: "message", text: `${error.message}, so it is planned again` });
      await cluster.discover({ signal: run.signal, refresh: true });
    }
  }
}

export async function preflight(
  cluster: Cluster,
  plan: Plan,
  { input, run }: Pick<ConvergeOptions, "input" | "run">,
): Promise<void> {
  const checks = plan.settings.preflight;
  if ((checks ?? input.config.preflightRules).length === 0) return;
  const { runPreflight } = await import("../planner/preflight.ts");
  await runPreflight(cluster, plan.changes, { checks, config: input.config, signal: run.signal });
}
