// What the pipeline needs to know of a plan, whether it came from manifests, a revision, a plan file or a delete.
import type { DiffContext } from "../../diff/context.ts";
import type { DeployEvent } from "../../model/events.ts";
import type { Change, Plan } from "../../model/plan.ts";
import type { Cluster } from "../../kube/cluster.ts";
import type { App } from "../../app/app.ts";
import type { HeldRecord, RecordEdit } from "../../app/held_record.ts";
import type { AppRecord } from "../../app/record.ts";
import type { Refused } from "../../planner/errors.ts";
import type { Run } from "../run.ts";

export type AppPlan = Pick<Plan, "phases" | "listedAt" | "settings" | "manifests"> & {
  cluster: Cluster;
  /** The apps that are locked together. Only a delete has more than one. */
  apps: readonly App[];
  rules: DiffContext;
  /** The apps' records are to go too. */
  deletesApps: boolean;
  /** Only the planned edits may be made, even if nobody is asked. */
  approved: boolean;
  /** The changes that the server has said it will refuse. */
  refused: readonly Refused[];
  /** What to say about the plan once it has been shown. */
  remarks: readonly DeployEvent[];
  records: RecordKeeping;
  /** Starts showing pods' logs, and gives the function that stops it. */
  followLogs?: () => Promise<() => Promise<void>>;
  /** Plans again, when the lock shows that another run has changed an app. It gives no plan if the apps are gone. */
  planAgain?: () => Promise<AppPlan[]>;
  /** Plans the automatic rollback that follows a failure. `failed` is the name of the change that failed. */
  planRollback?: (run: Run, failed: string | undefined) => Promise<AppPlan[]>;
};

/** How a plan keeps its apps' records, history and revisions. */
export type RecordKeeping = {
  /** Called in place of all the rest when the plan is only shown. */
  preview?(): Promise<void>;
  /** The records to hold while the plan runs. */
  wanted(): Promise<WantedRecord[]>;
  open(held: HeldRecords): OpenChange;
};

export type WantedRecord = {
  app: App;
  /** As the plan found it. */
  record: AppRecord;
  /** Written together with the lock. */
  edit: RecordEdit;
  withoutLock?: boolean;
  /** Lets the plan go on without the record if it cannot be held, and is told why. */
  onUnavailable?: (error: unknown) => void;
};

/** By the app's selector. A `label:` app has no record. */
export type HeldRecords = Map<string, HeldRecord>;

/** A change to some apps while their records are held. */
export type OpenChange = {
  /** Comes before the first write. */
  begin?(): Promise<void>;
  beforeWrite?(change: Change): Promise<void>;
  /** Frees some of the Secret quota in a namespace, and says whether there was any to free. */
  makeRoom?(namespace: string): Promise<boolean>;
  /** Comes after every phase has succeeded. If it throws, the run has failed. */
  finish(): Promise<void>;
  /** Comes last, however the change ended. */
  close(ending: { successful: boolean; writeRecord: WriteRecord }): Promise<void>;
};

/** Writes a record's account of the change, which frees its lock unless a rollback follows. It only ever warns. */
export type WriteRecord = (held: HeldRecord, edit: RecordEdit) => Promise<void>;
