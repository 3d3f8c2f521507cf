// What the library's functions take. Durations are in milliseconds.
import type { KubeConfigLike } from "../../kube/client_node.ts";
import type { AppEvent } from "./results.ts";

/** At least one of `env`, `kubeconfig` and `kubeconfigYaml` is needed. */
export type ConnectOptions = {
  /**
   * Stands in for the process's environment, which the library never reads. It supplies `KUBECONFIG`, `HOME` and proxy
   * settings, and is what credential plugins, `sops` and `ytt` are found in and run with.
   */
  env?: Record<string, string | undefined>;
  /** The path of a kubeconfig, or a loaded `KubeConfig`. It beats `env.KUBECONFIG`. */
  kubeconfig?: string | KubeConfigLike;
  /** The text of a kubeconfig. It goes with neither `kubeconfig` nor `context`. */
  kubeconfigYaml?: string;
  /** Defaults to the kubeconfig's current context. */
  context?: string;
  /** A user to impersonate, and that user's groups. */
  as?: string;
  asGroups?: readonly string[];
  /** The limit on one attempt at a request. */
  requestTimeout?: number;
  /** Told of anything doubtful in the configuration. */
  onWarning?: (text: string) => void;
};

export type CallOptions = {
  /** Aborting stops new writes, records the change as failed and frees the lock. The call then throws the reason. */
  signal?: AbortSignal;
  /** If it throws, the call is aborted with that error. */
  onEvent?: (event: AppEvent) => void;
};

export type AppOptions = CallOptions & {
  /** The app's name, or `label:SELECTOR`. */
  app: string;
  /** Where the app's record is, and where manifests that name no namespace go. Defaults to the connection's. */
  namespace?: string;
};

export type ListOptions = CallOptions & {
  /** Defaults to the connection's. */
  namespace?: string;
  allNamespaces?: boolean;
  /** Labels that an app's record must have. */
  labels?: Record<string, string>;
};

/** What a deploy, a plan, a rollback and a delete have in common. */
export type ChangeOptions = AppOptions & {
  /** Starts from Carvel kapp's behaviour, as `--compat` does. Other options still override it. */
  compat?: boolean;
  /** Fills in each change's `before` and `after`. */
  diffs?: boolean;
  /** Waits until objects are ready, or gone. Defaults to true. */
  wait?: boolean;
  /** Defaults to 15 minutes. */
  waitTimeout?: number;
  /** How long to wait for another run on the same app. Defaults to 5 minutes. */
  lockTimeout?: number;
};

export type RunOptions = {
  /** Plans, and writes nothing. */
  preview?: boolean;
  /** How this run is named to others that wait for its lock. */
  holder?: string;
};

/** The manifests are `files`, `yaml` and `objects` together, in that order. At least one of them is needed. */
export type PlanOptions = ChangeOptions & {
  /** Files, directories and URLs, as for `-f`. Only these may be encrypted. */
  files?: readonly string[];
  /** YAML or JSON text, with any number of documents. */
  yaml?: string;
  objects?: readonly object[];
  /** Adds and updates, but deletes nothing. */
  patch?: boolean;
  /** Puts every namespaced object in this namespace, whichever it names. */
  intoNamespace?: string;
  /** Labels for the app's record. */
  labels?: Record<string, string>;
  /** Lets an empty set of manifests delete all of the app's objects. */
  allowEmpty?: boolean;
  /** What an unknown field leads to. Defaults to `strict`. */
  validate?: "strict" | "warn" | "ignore";
  /** Live fields that a manifest lacks. The default, `auto`, keeps those of controllers and reverts hand edits. */
  foreignFields?: "auto" | "keep" | "revert";
  /** Whether objects that left the app are deleted after the other changes, which is the default, or before. */
  pruneOrder?: "last" | "first";
  /** How many successful deploys are stored for rollback. Defaults to 10. */
  rollbackRevisions?: number;
};

export type DeployOptions = PlanOptions & RunOptions & {
  /** Returns to the last good revision if the deploy fails. The call still throws. */
  rollbackOnFailure?: boolean;
};

export type DeleteOptions = ChangeOptions & RunOptions;

export type RollbackOptions = ChangeOptions & RunOptions & {
  /** A change's name, from `history`. Defaults to the last good revision that is not what runs now. */
  to?: string;
  /** Lets the rollback create or replace Jobs. */
  rerunJobs?: boolean;
  /** Lets the rollback delete claims, volumes, CRDs and Namespaces. */
  deleteData?: boolean;
  /** How many successful deploys are stored for rollback, this one included. Defaults to 10. */
  rollbackRevisions?: number;
};

export type ApplyOptions = {
  /** As for any other call. */
  signal?: AbortSignal;
  /** How this run is named to others that wait for its lock. */
  holder?: string;
};

export type PlanFileOptions = {
  /** Encrypts and authenticates the plan, as `KAPP_PLAN_KEY` does. */
  key?: string;
};
