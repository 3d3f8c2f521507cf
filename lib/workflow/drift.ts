import { InputError } from "../resource/errors.ts";
import { comparable, editsBetween } from "../diff/edits.ts";
import { managersOf } from "../diff/managers.ts";
import type { Change } from "../plan/plan.ts";
import { DEPLOY_DEFAULTS } from "../plan/settings.ts";
import type { Cluster } from "../kube/cluster.ts";
import { describeApp } from "../app/app.ts";
import { planDeploy } from "../planner/plan_deploy.ts";
import { readingApp } from "./inspect.ts";
import { inputOf } from "./planning.ts";
import { latestRevision, snapshot } from "./snapshot.ts";
import { mustExist } from "./status.ts";
import type { Drift, ReadOptions, RunOptions } from "./types.ts";
import { viewChange } from "./view.ts";

/**
 * What has been changed or deleted since an app's last deploy, which is what deploying the same manifests would undo.
 * So the fields that a deploy leaves to controllers, such as an autoscaler's replica count, are no drift.
 */
export function findDrift(
  cluster: Cluster,
  options: ReadOptions & Pick<RunOptions, "env"> & { mask?: boolean },
): Promise<Drift[]> {
  return readingApp(cluster, options, async (app, run) => {
    const { signal } = run;
    if (!app.label) throw new InputError("Expected label selector to check against single label value");
    const revision = await latestRevision(cluster, app, { signal });
    const input = inputOf(revision ?? { manifests: [], userConfigs: [] }, { run, env: options.env });
    const { config } = input;
    if (!revision?.current) {
      run.warn(`The last change of app ${describeApp(app.ref)} left no revision, so deleted resources cannot be told`);
      input.manifests = await snapshot(cluster, app, { run, config, known: input.manifests, search: options.search });
    }

    const { plan } = await planDeploy(cluster, {
      ...input,
      target: { ...app, label: app.label, isNew: false },
      settings: {
        ...DEPLOY_DEFAULTS,
        ...options.search,
        ...revision?.labelling,
        patch: true,
        wait: false,
        overrideOwnership: true,
        validate: "ignore",
      },
      purpose: "preview",
      restoring: { permits: ({ op, manifest }) => op === "update" || (op === "create" && mustExist(manifest!)) },
      // Drift is no deploy, and has no need of validation.
      emit: (event) =>
        event.type === "warning" && !event.text.startsWith("Validation was skipped") ? run.emit(event) : undefined,
      onRead: (live) => run.masker.learn(live),
      signal,
    });
    return plan.changes.map((change: Change): Drift => {
      const live = change.live ?? change.supersedes;
      // The plan's diff leads from the live object back to the manifest, and drift is read the other way.
      const { before: now, after: deployed } = viewChange(change, {
        diffs: true,
        mask: options.mask,
        config,
        masker: run.masker,
      });
      if (!live || !change.sides) return { ref: change.ref, state: "deleted", by: [], before: deployed };
      const edits = editsBetween(comparable(change.sides.before, config), comparable(change.sides.after, config));
      return {
        ref: { ...change.ref, name: live.metadata.name! },
        state: "changed",
        by: managersOf(live, edits),
        before: deployed,
        after: now,
      };
    });
  });
}
