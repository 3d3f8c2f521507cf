import { clone, getKey, type JsonObject, setKey } from "../base/json.ts";
import { append } from "../base/collections.ts";
import { inContext } from "../base/errors.ts";
import { mapField, mapsField, textField } from "../resource/fields.ts";
import { LABEL } from "../resource/names.ts";
import { mapsAt, type Path, valuesAt } from "../resource/path.ts";
import { describe, groupKind, type Resource } from "../resource/resource.ts";
import type { Config } from "../rules/config.ts";
import { matchesAny } from "../rules/matchers.ts";
import { associationOf } from "./identity.ts";
import { KIND } from "../model/kinds.ts";
import type { AppLabel } from "../model/plan.ts";
import { podTemplateOf } from "./pod_template.ts";
import type { Settings } from "../model/settings.ts";

export type LabelContext = {
  labelling: Settings["labelling"];
  config: Config;
  label: AppLabel;
  liveOf: (manifest: Resource) => Resource | undefined;
  /** The app's workloads that this deploy leaves alone, whose pods a Service may select too. */
  otherWorkloads?: readonly Resource[];
};

/** Gives each manifest the app's ownership labels, and scopes its selectors to the app where that is safe. */
export function labelAll(resources: readonly Resource[], context: LabelContext): Resource[] {
  const labelled = resources.map(clone);
  const services: Resource[] = [];
  for (const resource of labelled) {
    try {
      addOwnership(resource, context);
      if (groupKind(resource) === KIND.service) services.push(resource);
      else scopeWorkload(resource, context);
    } catch (error) {
      throw inContext(`Labelling resource '${describe(resource)}'`, error);
    }
  }
  const pods = indexPodLabels(services.length ? [...labelled, ...context.otherWorkloads ?? []] : []);
  for (const service of services) scopeService(service, pods, context);
  return labelled;
}

function addOwnership(resource: Resource, { config, label, liveOf, labelling }: LabelContext): void {
  const ours = { [label.key]: label.value, [LABEL.association]: associationOf(resource) };
  const entries = Object.entries({ ...ours, ...config.additionalLabels });
  for (const rule of config.ownershipLabelRules) {
    if (!matchesAny(rule.resourceMatchers, resource)) continue;
    for (const labels of mapsAt(resource, rule.path, { create: true })) {
      for (const [key, value] of entries) setKey(labels, key, value);
    }
  }
  const annotations = Object.entries(config.additionalAnnotations);
  for (const [key, value] of annotations) setKey(resource.metadata.annotations ??= {}, key, value);

  const live = liveOf(resource);
  if (!live) return;
  // Adopting an object must not touch templates that the server treats as immutable.
  const liveTemplates = frozenTemplates(live);
  frozenTemplates(resource).forEach((template, index) => {
    const labels = mapField(template, "metadata", "labels");
    if (!labels || !liveTemplates[index]) return;
    for (const key of Object.keys(ours)) {
      const held = textField(liveTemplates[index], "metadata", "labels", key);
      if (held !== undefined && getKey(labels, key) !== undefined) setKey(labels, key, held);
      else if (labelling.labelScoping === "auto") delete labels[key];
    }
  });
}

function frozenTemplates(resource: Resource): JsonObject[] {
  const kind = groupKind(resource);
  if (kind === KIND.statefulSet) return mapsField(resource, "spec", "volumeClaimTemplates");
  const template = kind === KIND.job ? podTemplateOf(resource) : undefined;
  return template ? [template] : [];
}

function scopedPaths(resource: Resource, { config, labelling }: LabelContext): Path[] {
  return config.labelScopingRules
    .filter((rule) =>
      (labelling.defaultLabelScopingRules || !rule.isDefault) && matchesAny(rule.resourceMatchers, resource)
    )
    .map((rule) => rule.path);
}

function liveSelector(live: Resource | undefined, path: Path): JsonObject | undefined {
  return live && mapField(valuesAt(live, path)[0]);
}

/**
 * A workload's selector is immutable, so the app label is never added to a live one. If the selector has the label with
 * another value, from an app whose record was lost, both it and the pod template keep that value.
 */
function scopeWorkload(resource: Resource, context: LabelContext): void {
  const { key, value } = context.label;
  const live = context.liveOf(resource);
  const podLabels = mapField(podTemplateOf(resource), "metadata", "labels");
  for (const path of scopedPaths(resource, context)) {
    const current = liveSelector(live, path);
    const held = textField(current, key);
    const selectsAlready = current ?? mapField(live, "spec", "selector");
    if (selectsAlready && held === undefined && context.labelling.labelScoping === "auto") continue;
    const scope = podLabels ? held ?? value : value;
    for (const selector of mapsAt(resource, path)) {
      setKey(selector, key, scope);
      if (podLabels && scope !== value) setKey(podLabels, key, scope);
    }
  }
}

/** Pod templates' label sets, each indexed by `namespace/key=value` for every label in it. */
type PodIndex = Map<string, JsonObject[]>;

function indexPodLabels(workloads: readonly Resource[]): PodIndex {
  const index: PodIndex = new Map();
  for (const workload of workloads) {
    const labels = mapField(podTemplateOf(workload), "metadata", "labels") ?? {};
    for (const [key, value] of Object.entries(labels)) {
      append(index, `${workload.metadata.namespace}/${key}=${value}`, labels);
    }
  }
  return index;
}

function selectedPods(selector: JsonObject, namespace: string | undefined, pods: PodIndex): JsonObject[] {
  const pairs = Object.entries(selector);
  const candidates = pairs.map(([key, value]) => pods.get(`${namespace}/${key}=${value}`) ?? []);
  const fewest = candidates.reduce((a, b) => b.length < a.length ? b : a, candidates[0] ?? []);
  return fewest.filter((labels) => pairs.every(([key, value]) => getKey(labels, key) === value));
}

/** Adds the app label to a Service's selector, but only if it then still selects all the pods that it is meant for. */
function scopeService(service: Resource, pods: PodIndex, context: LabelContext): void {
  const { key, value } = context.label;
  for (const path of scopedPaths(service, context)) {
    const current = liveSelector(context.liveOf(service), path);
    const held = textField(current, key);
    for (const selector of mapsAt(service, path)) {
      const selected = selectedPods(selector, service.metadata.namespace, pods);
      const values = new Set(selected.map((labels) => textField(labels, key)));
      const shared = values.size === 1 ? [...values][0] : undefined;
      let scope: string | undefined;
      if (context.labelling.labelScoping === "always") scope = shared ?? value;
      else if (current && held === undefined) scope = undefined;
      else if (selected.length === 0) scope = sameSelector(selector, current, key) ? held : undefined;
      else scope = shared ?? (held === value && values.has(undefined) ? held : undefined);
      if (scope !== undefined) setKey(selector, key, scope);
    }
  }
}

function sameSelector(selector: JsonObject, current: JsonObject | undefined, appKey: string): boolean {
  const keys = new Set([...Object.keys(selector), ...Object.keys(current ?? {})]);
  return [...keys].every((key) => key === appKey || textField(selector, key) === textField(current, key));
}
