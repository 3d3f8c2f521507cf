import { checkAllowed } from "../../prepare/placement.ts";
import { changesOf, destroys } from "../../model/plan.ts";
import { checkStrategies } from "../../prepare/strategies.ts";
import { cascades, checkCascades } from "../../app/cascade.ts";
import { describeRefusal, validationError } from "../../planner/errors.ts";
import type { Run } from "../run.ts";
import { viewPhases } from "../view.ts";
import type { AppPlan } from "./app_plan.ts";

/** Shows a plan, and throws if it must not be applied. `applies` is false for one that is only shown or saved. */
export async function review(plan: AppPlan, { run, applies }: { run: Run; applies: boolean }): Promise<void> {
  const { cluster, apps, settings, refused, rules: { config } } = plan;
  const { signal, masker } = run;
  const emit = run.emitterFor(cluster, apps[0].ref);
  const view = viewPhases(apps.map(({ ref }) => ref), plan.phases, { ...run.view, config, masker });
  emit({ type: "planned", plan: view });
  plan.remarks.forEach(emit);

  const changes = changesOf(plan);
  const { placement } = settings;
  checkAllowed(plan.manifests, { ...placement, namespace: placement.namespace ?? apps[0].ref.namespace });
  checkStrategies(changes);
  if (refused.length > 0 && (settings.apply.exitEarly || !applies)) {
    throw validationError(refused, {
      prunesPending: settings.deletion.pruneOrder === "last" && changes.some(destroys),
    });
  }
  for (const item of refused) run.warn(`Going ahead although ${describeRefusal(item)}`);

  const containers = changes.filter((change) => cascades(change) && (destroys(change) || change.replace));
  await checkCascades(cluster, containers.map(({ ref }) => ref), {
    apps,
    deletingApps: plan.deletesApps,
    changes,
    allow: settings.deletion.allowCascade,
    emit,
    signal,
  });

  const checks = settings.planning.preflight;
  if (!applies || changes.length === 0 || (checks ?? config.preflightRules).length === 0) return;
  const { runPreflight } = await import("../../planner/preflight.ts");
  await runPreflight(cluster, changes, { checks, config, signal });
}
