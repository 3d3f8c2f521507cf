// Callers need not use TypeScript, and a misspelt `preview` must not deploy. So options are checked as they come in.
import { isObject } from "../../yaml/json.ts";
import { dashList, InputError } from "../../resource/errors.ts";
import { isClientNodeConfig } from "../../kube/client_node.ts";
import type * as Options from "./options.ts";

type Rule = { expected: string; accepts: (value: unknown) => boolean; required?: boolean };

/** One rule for each option, so that the compiler notices an option that has none. */
type Rules<T> = Record<keyof T, Rule>;

/** Timers fire at once when given more. */
const LONGEST_DURATION = 2 ** 31 - 1;

const isText = (value: unknown): value is string => typeof value === "string" && value !== "";

const FLAG: Rule = { expected: "true or false", accepts: (value) => typeof value === "boolean" };
const CALLBACK: Rule = { expected: "a function", accepts: (value) => typeof value === "function" };
const SIGNAL: Rule = { expected: "an AbortSignal", accepts: (value) => value instanceof AbortSignal };
const TEXT: Rule = { expected: "a non-empty string", accepts: isText };
const TEXTS: Rule = {
  expected: "an array of non-empty strings",
  accepts: (value) => Array.isArray(value) && [...value].every(isText),
};
const NAMESPACE: Rule = {
  expected: "the name of a namespace",
  accepts: (value) => isText(value) && /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(value),
};
const COUNT: Rule = {
  expected: "a whole number from 0",
  accepts: (value) => Number.isSafeInteger(value) && (value as number) >= 0,
};

function duration(shortest: number): Rule {
  return {
    expected: `a number of milliseconds from ${shortest} to ${LONGEST_DURATION}`,
    accepts: (value) => typeof value === "number" && value >= shortest && value <= LONGEST_DURATION,
  };
}

function oneOf(...choices: string[]): Rule {
  return { expected: `one of ${choices.join(", ")}`, accepts: (value) => choices.includes(value as string) };
}

function mapOf(expected: string, accepts: (entry: [string, unknown]) => boolean): Rule {
  return { expected, accepts: (value) => isRecord(value) && Object.entries(value).every(accepts) };
}

/** A Map or a promise has no entries of its own, and would pass for an empty object. */
function isRecord(value: unknown): value is Record<string, unknown> {
  return isObject(value) && Object.prototype.toString.call(value) === "[object Object]";
}

const LABELS = mapOf(
  "an object of label names and values",
  ([key, value]) => /^[\w./-]+$/.test(key) && typeof value === "string" && /^[\w.-]*$/.test(value),
);

export const CONNECT_RULES: Rules<Options.ConnectOptions> = {
  env: mapOf("an object of strings", ([, value]) => value === undefined || typeof value === "string"),
  kubeconfig: {
    expected: "a non-empty string, or a KubeConfig of @kubernetes/client-node",
    accepts: (value) => isText(value) || isClientNodeConfig(value),
  },
  kubeconfigYaml: TEXT,
  context: TEXT,
  as: TEXT,
  asGroups: TEXTS,
  requestTimeout: duration(1),
  onWarning: CALLBACK,
};

const CALL_RULES: Rules<Options.CallOptions> = { signal: SIGNAL, onEvent: CALLBACK };
const RUN_RULES: Rules<Options.RunOptions> = { preview: FLAG, holder: TEXT };

export const APP_RULES: Rules<Options.AppOptions> = {
  ...CALL_RULES,
  app: { ...TEXT, required: true },
  namespace: NAMESPACE,
};

export const LIST_RULES: Rules<Options.ListOptions> = {
  ...CALL_RULES,
  namespace: NAMESPACE,
  allNamespaces: FLAG,
  labels: LABELS,
};

const CHANGE_RULES: Rules<Options.ChangeOptions> = {
  ...APP_RULES,
  compat: FLAG,
  diffs: FLAG,
  wait: FLAG,
  waitTimeout: duration(1),
  lockTimeout: duration(0),
};

export const PLAN_RULES: Rules<Options.PlanOptions> = {
  ...CHANGE_RULES,
  files: TEXTS,
  yaml: { expected: "a string", accepts: (value) => typeof value === "string" },
  objects: { expected: "an array", accepts: Array.isArray },
  patch: FLAG,
  intoNamespace: NAMESPACE,
  labels: LABELS,
  allowEmpty: FLAG,
  validate: oneOf("strict", "warn", "ignore"),
  foreignFields: oneOf("auto", "keep", "revert"),
  pruneOrder: oneOf("last", "first"),
  rollbackRevisions: COUNT,
};

export const DEPLOY_RULES: Rules<Options.DeployOptions> = { ...PLAN_RULES, ...RUN_RULES, rollbackOnFailure: FLAG };
export const DELETE_RULES: Rules<Options.DeleteOptions> = { ...CHANGE_RULES, ...RUN_RULES };

export const ROLLBACK_RULES: Rules<Options.RollbackOptions> = {
  ...DELETE_RULES,
  to: TEXT,
  rerunJobs: FLAG,
  deleteData: FLAG,
  rollbackRevisions: COUNT,
};

export const APPLY_RULES: Rules<Options.ApplyOptions> = { signal: SIGNAL, holder: TEXT };
export const PLAN_FILE_RULES: Rules<Options.PlanFileOptions> = { key: TEXT };

/**
 * Gives a shallow copy, so that a caller may reuse its object while the call runs. `undefined` counts as absent.
 *
 * @throws {InputError} One error with every problem. It quotes no value, since any might be secret.
 */
export function checkOptions<T extends object>(options: T, rules: Rules<T>): T {
  if (!isRecord(options)) throw new InputError("Expected the options to be an object");
  const known = Object.entries<Rule>(rules);
  const problems = [
    ...Object.keys(options).filter((name) => !Object.hasOwn(rules, name)).map((name) => `'${name}' is not an option`),
    ...known
      .filter(([name, rule]) => options[name] === undefined ? rule.required : !rule.accepts(options[name]))
      .map(([name, { expected }]) => `'${name}' must be ${expected}`),
  ];
  if (problems.length > 0) throw new InputError(dashList("Invalid options", problems));
  return Object.fromEntries(known.map(([name]) => [name, options[name]])) as T;
}
