// The steps from manifests to a plan that has been shown and found sound.
import { inBackground } from "../resource/concurrency.ts";
import type { Manifest } from "../resource/manifest.ts";
import type { Config } from "../rules/config.ts";
import { mergeConfigs, splitConfig } from "../rules/parse_config.ts";
import { checkRegexes, prepareRegexes } from "../rules/regexes.ts";
import type { DiffContext } from "../diff/context.ts";
import type { PlanView } from "../plan/events.ts";
import { checkAllowed } from "../plan/placement.ts";
import { destroys, type Plan } from "../plan/plan.ts";
import type { DeploySettings } from "../plan/settings.ts";
import { checkStrategies } from "../plan/strategies.ts";
import type { Cluster } from "../kube/cluster.ts";
import { cascades, checkCascades } from "../app/cascade.ts";
import { describeRefusal, type Refused, validationError } from "../planner/errors.ts";
import { checkInput } from "../planner/input.ts";
import type { Target } from "../planner/live_state.ts";
import { planDeploy, type Planned, type PlanRequest } from "../planner/plan_deploy.ts";
import { requireYtt, yttProgram } from "../planner/ytt_program.ts";
import type { Run } from "./run.ts";
import { checkNewRecord } from "./target.ts";
import type { DeployOptions } from "./types.ts";
import { viewChanges } from "./view.ts";

export type Input = DiffContext & { manifests: Manifest[]; userConfigs: Config[] };

type Env = Record<string, string | undefined>;

/** Input that is already split and checked, as in a revision or a saved plan. */
export function inputOf(
  stored: Pick<Input, "manifests" | "userConfigs"> & { places?: string[] },
  { run, env = {} }: { run: Run; env?: Env },
): Input {
  const config = mergeConfigs(stored.userConfigs);
  run.learn(config, stored.manifests);
  stored.userConfigs.flatMap((each, i) => checkRegexes(each, stored.places?.[i] ?? "a stored Config")).forEach(
    run.warn,
  );
  requireYtt(config, env);
  return { manifests: stored.manifests, userConfigs: stored.userConfigs, config, ytt: yttProgram(env) };
}

export async function readInput({ manifests, env }: DeployOptions, run: Run): Promise<Input> {
  const split = splitConfig(typeof manifests === "function" ? await manifests() : manifests);
  await prepareRegexes(split.userConfigs);
  const input = inputOf(split, { run, env });
  split.warnings.forEach(run.warn);
  return { ...input, manifests: checkInput(input.manifests) };
}

export type Proposal = Planned & { view: PlanView };

export type ProposalOptions = Pick<PlanRequest, "purpose" | "restoring"> & {
  run: Run;
  input: Input;
  settings: DeploySettings;
  /** Called once the plan has been emitted. */
  onPlanned?: () => void;
};

/** Plans, emits the plan, and throws if it must not be applied. */
export async function propose(cluster: Cluster, target: Target, options: ProposalOptions): Promise<Proposal> {
  const { run, input, settings, purpose, restoring } = options;
  const { signal, emit } = run;
  const recordChecked = inBackground(
    checkNewRecord(cluster, target, { run, settings, manifests: input.manifests, waits: purpose === "deploy" }),
  );
  const onRead: PlanRequest["onRead"] = (live) => run.masker.learn(live);
  const planned = await planDeploy(cluster, { ...input, target, settings, purpose, restoring, signal, emit, onRead })
    .finally(() => recordChecked);
  const { plan } = planned;
  const view = viewChanges([plan.app], plan, { ...run.view, config: input.config, masker: run.masker });
  emit({ type: "planned", plan: view });
  options.onPlanned?.();

  checkAllowed(plan.manifests, { ...settings, namespace: plan.settings.namespace! });
  checkStrategies(plan.changes);
  await vet(cluster, planned, { run, applies: purpose === "deploy" });
  return { ...planned, view };
}

/** Stops a plan that the server would refuse, or that would destroy what is not its own. */
export async function vet(
  cluster: Cluster,
  { plan, target, refused }: { plan: Plan; target: Target; refused: readonly Refused[] },
  { run, applies }: { run: Run; applies: boolean },
): Promise<void> {
  const { changes, settings } = plan;
  if (refused.length > 0 && (settings.exitEarlyOnApplyError || !applies)) {
    throw validationError(refused, { prunesPending: settings.pruneOrder === "last" && changes.some(destroys) });
  }
  for (const item of refused) run.warn(`Going ahead although ${describeRefusal(item)}`);
  const containers = changes.filter((change) => cascades(change) && (destroys(change) || change.replace));
  await checkCascades(cluster, containers.map(({ ref }) => ref), {
    apps: [target],
    deletingApps: false,
    changes,
    allow: settings.allowCascade,
    emit: run.emit,
    signal: run.signal,
  });
}
