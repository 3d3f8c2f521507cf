import type { ResourceFilter } from "../resource/filter.ts";
import type { ChangeFilter } from "../resource/change_filter.ts";

/** How changes are made and awaited. Durations are in milliseconds. */
export type ApplySettings = {
  applyTimeout: number;
  applyCheckInterval: number;
  applyConcurrency: number;
  defaultUpdateStrategy: string;
  applyIgnored: boolean;
  exitEarlyOnApplyError: boolean;
  exitEarlyOnWaitError: boolean;
  wait: boolean;
  waitIgnored: boolean;
  waitTimeout: number;
  /** 0 means no limit. */
  waitResourceTimeout: number;
  /** The pause between reports on one object, and between polls where watching is forbidden. */
  waitCheckInterval: number;
  /** Limits the reads that waiting makes beside its watches. */
  waitConcurrency: number;
  waitCustomResources: boolean;
  waitFailFast: boolean;
  /** Looks up why a wait goes on or fails, in events, container states and logs. */
  waitExplain: boolean;
  onConflict: "replan" | "fail";
  allowCascade: boolean;
  /** Lets a delete go on although a kind that the app uses cannot be listed. */
  allowUnlisted: boolean;
  lock: boolean;
  lockTimeout: number;
  takeLock: boolean;
};

/** Which objects of an app are looked for. */
export type SearchSettings = {
  ignoreFailingApiServices: boolean;
  /** Searches only the app's known namespaces. */
  scopeToKnownNamespaces: boolean;
};

export type DeleteSettings = ApplySettings & SearchSettings & {
  filter?: ResourceFilter;
  changeFilter?: ChangeFilter;
};

export type DeploySettings = DeleteSettings & {
  /** For manifests that name none. Defaults to the app's. */
  namespace?: string;
  intoNamespace?: string;
  mapNamespaces?: Record<string, string>;
  patch: boolean;
  /** Labels for the app record. */
  recordLabels: Record<string, string>;
  /** Turns on the check of where objects may go. */
  allow?: { namespaces: string[]; allNamespaces: boolean; cluster: boolean };
  /** Check names. Absent means those that the Config names. */
  preflight?: string[];
  logs: boolean;
  logsAll: boolean;
  maxChanges: number;
  defaultLabelScopingRules: boolean;
  checkUnlabeled: boolean;
  checkUnlabeledConcurrency: number;
  allowEmpty: boolean;
  overrideOwnership: boolean;
  overrideOwnershipOf: string[];
  listAllKinds: boolean;
  diffAgainstLastApplied: boolean;
  qualifiedRecordNames: boolean;
  previousApp?: string;
  /** `KIND/NAME` of objects to release from the app without deleting them. */
  orphans: string[];
  serverDryRun: boolean;
  validate: "strict" | "warn" | "ignore";
  foreignFields: "auto" | "keep" | "revert";
  pruneOrder: "last" | "first";
  labelScoping: "auto" | "always";
  rollbackRevisions: number;
  rollbackOnFailure: boolean;
  /** Reports how each live object compares with its `original` and hash. */
  traceHistory?: boolean;
};

const SECOND = 1000;
const MINUTE = 60 * SECOND;

export const DELETE_DEFAULTS: DeleteSettings = {
  applyTimeout: 15 * MINUTE,
  applyCheckInterval: SECOND,
  applyConcurrency: 64,
  defaultUpdateStrategy: "",
  applyIgnored: false,
  exitEarlyOnApplyError: true,
  exitEarlyOnWaitError: true,
  wait: true,
  waitIgnored: true,
  waitTimeout: 15 * MINUTE,
  waitResourceTimeout: 0,
  waitCheckInterval: 3 * SECOND,
  waitConcurrency: 16,
  waitCustomResources: true,
  waitFailFast: true,
  waitExplain: true,
  onConflict: "replan",
  allowCascade: false,
  allowUnlisted: false,
  lock: true,
  lockTimeout: 5 * MINUTE,
  takeLock: false,
  ignoreFailingApiServices: false,
  scopeToKnownNamespaces: false,
};

export const DEPLOY_DEFAULTS: DeploySettings = {
  ...DELETE_DEFAULTS,
  waitIgnored: false,
  patch: false,
  recordLabels: {},
  logs: true,
  logsAll: false,
  maxChanges: 200,
  defaultLabelScopingRules: true,
  checkUnlabeled: true,
  checkUnlabeledConcurrency: 100,
  allowEmpty: false,
  overrideOwnership: false,
  overrideOwnershipOf: [],
  listAllKinds: false,
  diffAgainstLastApplied: true,
  qualifiedRecordNames: false,
  orphans: [],
  serverDryRun: true,
  validate: "strict",
  foreignFields: "auto",
  pruneOrder: "last",
  labelScoping: "auto",
  rollbackRevisions: 10,
  rollbackOnFailure: false,
};

/** Every switch set to Carvel kapp's behaviour. */
export const COMPAT_SETTINGS = {
  serverDryRun: false,
  validate: "warn",
  foreignFields: "revert",
  onConflict: "fail",
  pruneOrder: "first",
  allowCascade: true,
  allowUnlisted: true,
  labelScoping: "always",
  waitCustomResources: false,
  waitFailFast: false,
  waitExplain: false,
  lock: false,
  rollbackRevisions: 0,
} as const satisfies Partial<DeploySettings>;
