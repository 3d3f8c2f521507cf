import { inContext, InputError } from "../base/errors.ts";
import { mapsField, textField } from "../resource/fields.ts";
import { copyAt, removeAt } from "../resource/path.ts";
import { describe, type Resource } from "../resource/resource.ts";
import type { GeneratedNamesRule, RebaseRule } from "../rules/config.ts";
import { matchesAny, rulesForKind } from "../rules/matchers.ts";
import { runOverlay } from "../rules/ytt.ts";
import { isObject } from "../base/json.ts";
import type { DiffContext } from "./context.ts";

type Inputs = { new: Resource; existing: Resource };

function withGeneratedNames(result: Resource, { key, infixes }: GeneratedNamesRule, { existing }: Inputs): Resource {
  const liveNames = mapsField(existing, key).map((entry) => textField(entry, "name") ?? "");
  for (const infix of infixes) {
    const name = liveNames.findLast((candidate) => candidate.startsWith(existing.metadata.name + infix));
    const entries = result[key] ?? [];
    if (name && Array.isArray(entries) && !entries.some((entry) => textField(entry, "name") === name)) {
      result = { ...result, [key]: [...entries, { name }] };
    }
  }
  return result;
}

function applyRule(result: Resource, rule: Exclude<RebaseRule, { ytt: unknown }>, inputs: Inputs): Resource {
  switch (rule.type) {
    case "generatedNames":
      return withGeneratedNames(result, rule, inputs);
    case "remove":
      return rule.paths.reduce(removeAt, result);
    case "copy": {
      const options = { sources: rule.sources.map((source) => inputs[source]) };
      return rule.paths.reduce((target, path) => copyAt(target, path, options), result);
    }
  }
}

/** The manifest with live values carried into it by each rebase rule in turn. Matchers see the result so far. */
export async function rebase(manifest: Resource, live: Resource, context: DiffContext): Promise<Resource> {
  const inputs = { new: manifest, existing: live };
  let result = manifest;
  try {
    for (const rule of rulesForKind(context.config.rebaseRules, manifest.kind)) {
      if (!matchesAny(rule.resourceMatchers, result)) continue;
      result = "ytt" in rule
        ? await runOverlay(context, rule.ytt.overlayContractV1["overlay.yml"], {
          existing: live,
          new: manifest,
          _current: result,
        })
        : applyRule(result, rule, inputs);
      if (!isObject(result.metadata)) throw new InputError("Expected rebase rules to leave metadata in place");
    }
  } catch (error) {
    context.signal?.throwIfAborted();
    throw inContext(`Rebasing ${describe(manifest)}`, error);
  }
  return result;
}
