import { ANNOTATION, OURS } from "../resource/names.ts";
import { loadRegexEngine } from "../base/regex.ts";
import { groupKind, hasAnnotation, type Resource } from "../resource/resource.ts";
import type { Config } from "../rules/config.ts";
import { isCustomResource, matchesAny } from "../rules/matchers.ts";
import type { YttRunner } from "../rules/ytt.ts";
import { annotationRules, inheritsAnnotations, possibleCel } from "./annotation_rules.ts";
import { builtInReadiness, hasBuiltInReadiness } from "./built_in.ts";
import { type Compile, compileCelRule } from "./cel_rule.ts";
import { customResourceReadiness } from "./kinds/custom_resource.ts";
import type { Readiness } from "./readiness.ts";
import { reportedVerdict } from "./reported_verdict.ts";
import { isOtherGeneration, observedGeneration, READY, waiting, whileStale } from "./status.ts";
import { whileTerminating } from "./terminating.ts";
import { waitRuleJudge } from "./wait_rule.ts";

export type VerdictOptions = {
  associated?: Resource[];
  /** Judges a custom resource that no rule covers by its `observedGeneration`, `Ready` and `Stalled`. */
  awaitCustom?: boolean;
  /** The server's time, in Unix milliseconds. */
  now: number;
  /** Ends the ytt that a wait rule runs. */
  signal?: AbortSignal;
};

export interface Judge {
  /**
   * A verdict can change with time alone, so ask again now and then even if the object has not changed. It is a promise
   * only where a wait rule runs ytt.
   */
  verdict(resource: Resource, options: VerdictOptions): Readiness | Promise<Readiness>;
  /** Whether the verdict depends on the associated objects, beyond their being shown. */
  needsAssociated(resource: Resource): boolean;
  /** Whether no rule of any sort could make the object wait, so that it needs no watch. */
  isImmediate(resource: Resource, options: { awaitCustom?: boolean }): boolean;
}

export type JudgeOptions = {
  config: Config;
  ytt: YttRunner;
  /** The objects that will be judged. Bad CEL in their annotations, or in the Config, throws `InputError`. */
  resources: Resource[];
  search?: { ignoreFailingApiServices: boolean };
  warn?: (text: string) => void;
};

/** Loads the evaluator only if there is CEL to evaluate. RE2 comes with it, since a live object may bring a pattern. */
async function celCompiler({ config, resources, warn }: JudgeOptions): Promise<Compile | undefined> {
  const rules = [...config.waitRules.map(({ cel }) => cel), ...resources.map(possibleCel)].filter((rule) => rule);
  if (rules.length === 0) return undefined;
  const [{ compile }] = await Promise.all([import("./cel.ts"), loadRegexEngine()]);
  return (source, type, place) => compile(source, type, (warning) => warn?.(`The CEL in ${place} ${warning}`));
}

/**
 * Combines every source of a verdict. The first that has an answer decides: deletion, a controller's annotation, CEL
 * annotations, the first matching wait rule, the kind's built-in rule, and the conventions of custom resources.
 */
export async function createJudge(options: JudgeOptions): Promise<Judge> {
  const { config, ytt, resources } = options;
  const ignoreFailingApiServices = options.search?.ignoreFailingApiServices;
  const compile = await celCompiler(options);

  const annotationRuleOf = annotationRules(resources, compile);
  const waitRules = config.waitRules.map((rule, index) => {
    const placeOf = (part: string) => `waitRules[${index}].cel.${part}`;
    const cel = rule.cel && compile && compileCelRule(rule.cel, { compile, placeOf });
    return { matchers: rule.resourceMatchers, cel, judge: waitRuleJudge(rule, { cel, ytt }) };
  });
  const waitRuleOf = (resource: Resource) => waitRules.find(({ matchers }) => matchesAny(matchers, resource));

  function byAnnotations(resource: Resource, associated: Resource[]): Readiness | undefined {
    const reported = isReportedOn(resource) ? reportedVerdict(resource) : undefined;
    const rule = annotationRuleOf(resource);
    if (reported || !rule) return reported;
    const stale = isOtherGeneration(resource, observedGeneration(resource));
    return stale ? whileStale(resource) : rule.verdict(resource, associated);
  }

  return {
    verdict(resource, { associated = [], awaitCustom, now, signal }) {
      if (whileTerminating(resource)) return builtInReadiness(resource);
      const custom = byAnnotations(resource, associated) ??
        waitRuleOf(resource)?.judge(resource, { associated, now, signal });
      if (custom) return custom;
      if (hasBuiltInReadiness(resource)) {
        return builtInReadiness(resource, { associated, ignoreFailingApiServices, now });
      }
      // The annotation is out of date, but it shows that a controller will report.
      if (isReportedOn(resource)) return waiting(`Waiting for a verdict on generation ${resource.metadata.generation}`);
      return awaitCustom && isCustomResource(resource) ? customResourceReadiness(resource) : READY;
    },

    needsAssociated(resource) {
      if (annotationRuleOf(resource)?.usesAssociated || waitRuleOf(resource)?.cel?.usesAssociated) return true;
      return groupKind(resource) === "apps/Deployment" && hasAnnotation(resource, ANNOTATION.minimumReplicas);
    },

    isImmediate(resource, { awaitCustom }) {
      return !(resource.metadata.deletionTimestamp || hasBuiltInReadiness(resource) || isReportedOn(resource) ||
        annotationRuleOf(resource) || waitRuleOf(resource) || (awaitCustom && isCustomResource(resource)));
    },
  };
}

function isReportedOn(resource: Resource): boolean {
  return hasAnnotation(resource, OURS.verdict) && !inheritsAnnotations(resource);
}
