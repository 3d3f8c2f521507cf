import { listSome } from "../../base/collections.ts";
import { InputError } from "../../base/errors.ts";
import { field } from "../../resource/fields.ts";
import { describe, groupKind, type Resource } from "../../resource/resource.ts";
import { KIND } from "../../model/kinds.ts";
import { type Change, destroys } from "../../model/plan.ts";
import { DEFAULT_SETTINGS, type Settings, withOverrides } from "../../model/settings.ts";
import { mayReplace } from "../../prepare/strategies.ts";
import { describeApp } from "../../model/events.ts";
import type { Cluster } from "../../kube/cluster.ts";
import { requireRecord } from "../../app/app.ts";
import type { ChangeRecord } from "../../app/history.ts";
import type { AppRecord } from "../../app/record.ts";
import { listPast, loadRevision, restorable, type StoredRevision } from "../../app/revisions.ts";
import type { AppToDeploy } from "../../planner/live_state.ts";
import type { AppPlan } from "./app_plan.ts";
import { overtaken } from "./hold_records.ts";
import type { Outcome } from "./outcome.ts";
import { runPlans } from "./pipeline.ts";
import { appPlanOf, inputOf, planManifests } from "./planning.ts";
import { Run } from "../run.ts";
import { openApp, warmUp } from "./open_app.ts";
import type { RollbackOptions } from "../types.ts";

const HOLDS_DATA: readonly string[] = [KIND.claim, KIND.volume, KIND.crd, KIND.namespace];

/** A revision is already whole and in its final namespaces. An automatic rollback also drops the failed run's filter. */
function forRevision({ selection, placement, record, ...others }: Settings, automatic: boolean): Settings {
  const changeFilter = automatic ? undefined : selection.changeFilter;
  return {
    ...others,
    selection: { ...DEFAULT_SETTINGS.selection, changeFilter, allowEmpty: true },
    placement: { ...DEFAULT_SETTINGS.placement, namespace: placement.namespace },
    record: { ...record, previousApp: undefined },
  };
}

/** Deploys an earlier revision of an app, with the Config that it had. */
export function rollback(connection: Cluster, options: RollbackOptions): Promise<Outcome> {
  const run = new Run(connection, options);
  const settings = withOverrides(DEFAULT_SETTINGS, options.settings);
  return runPlans(run, () => planRollback(run, { ...options, settings }), options);
}

/** An `automatic` rollback already holds the lock. `failed` names the change that it undoes. */
export async function planRollback(
  run: Run,
  options: Omit<RollbackOptions, "settings"> & { settings: Settings; automatic?: { failed?: string } },
): Promise<AppPlan[]> {
  const { cluster, signal } = run;
  const { app: ref, to, preview, automatic, env } = options;
  warmUp(cluster, run);
  const given = forRevision(options.settings, automatic !== undefined);
  const open = (): Promise<AppToDeploy> =>
    openApp(cluster, ref, { run, settings: given, waits: !preview && !automatic });
  await requireRecord(cluster, ref, { signal });
  const opened = await open();
  const record = opened.record ?? await requireRecord(cluster, ref, { signal });
  const past = await listPast(cluster, record, { signal });
  if (automatic && isOvertaken(record, { ...automatic, ...past })) throw overtaken(record);
  const stored = chooseRevision(record, { to, ...past });
  const revision = await loadRevision(cluster, stored, { signal });
  run.emit({ type: "message", message: { kind: "rolling-back", app: record.app, change: stored.change } });
  const input = inputOf(revision, { run, env });
  const settings = { ...given, labelling: revision.labelling };

  async function plan(app: AppToDeploy): Promise<AppPlan[]> {
    const { permits, warnings } = rollbackLimits(options);
    const purpose = preview ? "preview" : "deploy";
    const planned = await planManifests(cluster, app, { run, input, settings, purpose, restoring: { permits } });
    return [{
      ...appPlanOf(cluster, planned, { run, input }),
      remarks: warnings().map((text) => ({ type: "warning", text })),
      planAgain: automatic ? undefined : async () => await plan(await open()),
    }];
  }
  return await plan(opened);
}

/** Whether another deploy has begun since the failed one, as it can under `--lock=false`, and has not failed too. */
function isOvertaken({ spec }: AppRecord, { failed, changes }: { failed?: string; changes: ChangeRecord[] }): boolean {
  const last = changes.find(({ name }) => name === spec.lastChangeName)?.spec ?? spec.lastChange;
  return spec.lastChangeName !== failed && last.successful !== false;
}

/** `permits` says whether a rollback may make a change, and `warnings` describes the changes that it rejected. */
function rollbackLimits(
  { rerunJobs, deleteData }: Pick<RollbackOptions, "rerunJobs" | "deleteData">,
): { permits: (change: Change) => boolean; warnings: () => string[] } {
  const spared = { jobs: new Set<string>(), sizes: new Set<string>(), data: new Set<string>() };
  return {
    permits(change) {
      const kind = groupKind(change.ref);
      const runsJob = kind === KIND.job && change.manifest !== undefined && !rerunJobs;
      const losesData = HOLDS_DATA.includes(kind) && mayDestroy(change) && !deleteData;
      // The server refuses to shrink a PersistentVolumeClaim, and that must not block the rest of the rollback.
      const shrinks = kind === KIND.claim && change.op === "update" && !mayDestroy(change) &&
        sizeOf(change.live) !== sizeOf(change.desired);
      if (shrinks) spared.sizes.add(describe(change.ref));
      if (runsJob && change.op !== "noop") spared.jobs.add(describe(change.ref));
      if (losesData) spared.data.add(describe(change.ref));
      return !runsJob && !losesData && !shrinks;
    },
    warnings: () =>
      Object.entries({
        "Not run again without --rerun-jobs": spared.jobs,
        "Left as they are, since their size has changed": spared.sizes,
        "Not deleted without --delete-data": spared.data,
      }).flatMap(([reason, names]) => names.size > 0 ? `${reason}: ${listSome([...names])}` : []),
  };
}

function sizeOf(claim: Resource | undefined): string {
  return String(field(claim, "spec", "resources", "requests", "storage"));
}

/** An update that is allowed to replace its object is safe only once the server has accepted it in place. */
function mayDestroy(change: Change): boolean {
  const acceptedInPlace = change.hash !== undefined && !change.replace;
  return destroys(change) || (change.op === "update" && mayReplace(change) && !acceptedInPlace);
}

/**
 * Without `to`, it fails if the previous successful deploy has no revision: an older one would undo more than asked.
 */
function chooseRevision(
  record: AppRecord,
  { to, changes, revisions }: { to?: string; changes: ChangeRecord[]; revisions: Map<string, StoredRevision> },
): StoredRevision {
  const wanted = changes.find(({ name, spec }) =>
    to ? name === to : spec.successful && name !== record.spec.lastChangeName
  );
  if (wanted && restorable([wanted], revisions).length > 0) return revisions.get(wanted.name)!;
  const app = describeApp(record.app);
  const why = wanted?.spec.successful ? "no revision of it is stored" : "it did not succeed";
  const missing = to ? `has no change '${to}'` : "has no earlier revision to roll back to";
  throw new InputError(
    wanted ? `Change '${wanted.name}' of app ${app} cannot be rolled back to, since ${why}` : `App ${app} ${missing}`,
    { hint: `'kapp app-change list -a ${record.app.name}' shows which changes can be returned to.` },
  );
}
