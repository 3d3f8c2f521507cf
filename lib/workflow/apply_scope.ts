import type { Resource } from "../resource/resource.ts";
import type { DiffContext } from "../diff/context.ts";
import { createJudge } from "../readiness/judge.ts";
import type { Change } from "../plan/plan.ts";
import type { DeploySettings } from "../plan/settings.ts";
import type { Cluster } from "../kube/cluster.ts";
import type { App } from "../app/app.ts";
import { cascades, checkCascades } from "../app/cascade.ts";
import type { HeldRecord } from "../app/held_record.ts";
import { checkOwnership } from "../planner/ownership.ts";
import type { ApplyScope } from "../apply/scope.ts";
import type { Run } from "./run.ts";
import { changedLines, viewChange } from "./view.ts";

export type Applying = DiffContext & {
  run: Run;
  settings: DeploySettings;
  apps: readonly App[];
  deletingApps: boolean;
  /** The records whose locks must hold for any write to be made. */
  held: readonly HeldRecord[];
  approved: boolean;
};

export function claimFor(
  cluster: Cluster,
  { apps: [app], settings, run }: Pick<Applying, "apps" | "settings" | "run">,
): ApplyScope["claim"] {
  return (manifest: Resource, live: Resource) => {
    run.masker.learn(live);
    return checkOwnership(cluster, [{ manifest, live }], {
      ...settings,
      app: app.ref,
      label: app.label!,
      signal: run.signal,
    });
  };
}

/** Connects the executor to a run's locks, guards and output. */
export async function applyScope(
  cluster: Cluster,
  changes: readonly Change[],
  applying: Applying,
): Promise<ApplyScope> {
  const { run, settings, config, ytt, held, apps, deletingApps, approved } = applying;
  const signal = AbortSignal.any([run.signal, ...held.map(({ lost }) => lost)]);
  const resources = changes.flatMap(({ manifest }) => manifest?.resource ?? []);
  const viewer = { ...run.view, config, masker: run.masker };
  // The guard reads discovery again and again, which must not take kinds away from changes that are under way.
  const guardsView = cluster.fresh();
  return {
    cluster,
    settings,
    config,
    ytt,
    signal,
    approved,
    emit: run.emit,
    judge: await createJudge({ ...settings, config, ytt, resources, warn: run.warn }),
    claim: claimFor(cluster, applying),
    beforeWrite: async () => {
      for (const record of held) await record.confirm();
    },
    // Other apps may have moved in since the plan was checked, with kinds that did not exist then.
    beforeDestroy: async (change) => {
      if (!cascades(change) || settings.allowCascade) return;
      await guardsView.discover({ signal, refresh: true });
      await checkCascades(guardsView, [change.ref], {
        apps,
        deletingApps,
        changes,
        allow: false,
        emit: () => {},
        signal,
      });
    },
    onReplanned: (change) => run.emit({ type: "replanned", change: viewChange(change, { ...viewer, diffs: true }) }),
    changedLines: (change) => changedLines(change, viewer),
  };
}
