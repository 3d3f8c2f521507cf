import { listSome } from "../resource/collections.ts";
import { InputError, KappError } from "../resource/errors.ts";
import { field } from "../resource/fields.ts";
import { describe, groupKind, type Resource } from "../resource/resource.ts";
import { KIND } from "../plan/kinds.ts";
import { type Change, destroys } from "../plan/plan.ts";
import { DEPLOY_DEFAULTS } from "../plan/settings.ts";
import { mayReplace } from "../plan/strategies.ts";
import type { Cluster } from "../kube/cluster.ts";
import { describeApp, requireRecord } from "../app/app.ts";
import type { AppRecord } from "../app/record.ts";
import { listPast, loadRevision, restorable, type StoredRevision } from "../app/revisions.ts";
import { converge } from "./converge.ts";
import { inputOf } from "./planning.ts";
import { Run, withDefaults } from "./run.ts";
import { openTarget, warmUp } from "./target.ts";
import type { RollbackOptions, RunResult } from "./types.ts";

const HOLDS_DATA: readonly string[] = [KIND.claim, KIND.volume, KIND.crd, KIND.namespace];

/** A revision is already whole and in its final namespaces. */
const AS_STORED = {
  intoNamespace: undefined,
  mapNamespaces: undefined,
  previousApp: undefined,
  allow: undefined,
  patch: false,
  orphans: [],
  allowEmpty: true,
};

export type AutomaticRollback = {
  /** Undoes only a failure. A deploy that was waiting for the lock may have succeeded since, and must stand. */
  afterFailure?: boolean;
};

/** Deploys an earlier revision of an app, with the Config that it had. */
export function rollback(connection: Cluster, options: RollbackOptions & AutomaticRollback): Promise<RunResult> {
  const run = new Run(connection, options);
  const { cluster, signal } = run;
  return run.guard(async () => {
    warmUp(cluster, run);
    const given = { ...withDefaults(DEPLOY_DEFAULTS, options.settings), ...AS_STORED };
    await requireRecord(cluster, options.app, { signal });
    const target = await openTarget(cluster, options.app, { run, settings: given, waits: !options.preview });
    const record = target.record ?? await requireRecord(cluster, options.app, { signal });
    if (options.afterFailure && record.spec.lastChange.successful !== false) throw overtaken(record);
    const stored = await chooseRevision(cluster, record, { to: options.to, signal });
    const revision = await loadRevision(cluster, stored, { signal });
    run.emit({ type: "message", text: `Rolling back app ${describeApp(record.app)} to change '${stored.change}'` });

    const spared = { jobs: new Set<string>(), data: new Set<string>(), sizes: new Set<string>() };
    const permits = (change: Change): boolean => {
      const kind = groupKind(change.ref);
      const runsJob = kind === KIND.job && change.manifest !== undefined && !options.rerunJobs;
      const losesData = HOLDS_DATA.includes(kind) && mayDestroy(change) && !options.deleteData;
      // The server refuses to shrink a claim, and that must not hold up the rest.
      const shrinks = kind === KIND.claim && change.op === "update" && !mayDestroy(change) &&
        sizeOf(change.live) !== sizeOf(change.desired);
      if (shrinks) spared.sizes.add(describe(change.ref));
      if (runsJob && change.op !== "noop") spared.jobs.add(describe(change.ref));
      if (losesData) spared.data.add(describe(change.ref));
      return !runsJob && !losesData && !shrinks;
    };
    let plans = 0;
    const onPlanned = (): void => {
      // A second plan is made only because another run has changed the app.
      if (options.afterFailure && ++plans > 1) throw overtaken(record);
      if (spared.jobs.size > 0) run.warn(`Not run again without --rerun-jobs: ${listSome([...spared.jobs])}`);
      if (spared.sizes.size > 0) {
        run.warn(`Left as they are, since their size has changed: ${listSome([...spared.sizes])}`);
      }
      if (spared.data.size > 0) run.warn(`Not deleted without --delete-data: ${listSome([...spared.data])}`);
    };
    const input = inputOf(revision, { run, env: options.env });
    const settings = { ...given, ...revision.labelling };
    return converge(cluster, target, { ...options, run, input, settings, restoring: { permits }, onPlanned });
  });
}

function sizeOf(claim: Resource | undefined): string {
  return String(field(claim, "spec", "resources", "requests", "storage"));
}

function overtaken({ app }: AppRecord): KappError {
  return new KappError(`Another run has changed app ${describeApp(app)} since the failure, so it was left as it is`);
}

/** An update that is allowed to replace its object is safe only once the server has accepted it in place. */
function mayDestroy(change: Change): boolean {
  const acceptedInPlace = change.hash !== undefined && !change.replace;
  return destroys(change) || (change.op === "update" && mayReplace(change) && !acceptedInPlace);
}

/** Without `to`, it never passes over a successful deploy that has no revision, since that would undo more than asked. */
async function chooseRevision(
  cluster: Cluster,
  record: AppRecord,
  options: { to?: string; signal: AbortSignal },
): Promise<StoredRevision> {
  const { to, signal } = options;
  const { changes, revisions } = await listPast(cluster, record, { signal });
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
