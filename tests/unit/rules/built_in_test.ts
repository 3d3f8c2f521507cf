import assert from "node:assert/strict";
import { BUILT_IN_CONFIG, builtInConfigDocument } from "../../../lib/rules/built_in.ts";
import { matchingRules } from "../../../lib/rules/matchers.ts";
import { splitConfig } from "../../../lib/rules/parse_config.ts";
import { usesYtt } from "../../../lib/rules/ytt.ts";
import { readYamlValue } from "../../../lib/yaml/read.ts";
import { writeYaml } from "../../../lib/yaml/write.ts";
import { asInput, object } from "../diff/support.ts";

const dotted = ({ path }) => path.map((part) => typeof part === "string" ? part : "*").join(".");
const short = (text) => text.replace("change-groups.kapp.k14s.io/", "");
const annotated = (name) => `metadata: {namespace: shop, annotations: {kapp.k14s.io/${name}: ''}}`;

Deno.test("the printed Config reads back without a warning and needs no ytt", () => {
  const { userConfigs: [config], warnings } = splitConfig([
    asInput({ metadata: {}, ...readYamlValue(writeYaml(builtInConfigDocument())) }),
  ]);
  assert.deepEqual(warnings, []);
  assert.deepEqual(config.templateRules, BUILT_IN_CONFIG.templateRules);
  assert.equal(usesYtt(config) || usesYtt(BUILT_IN_CONFIG), false);
});

Deno.test("labels go to templates and selectors unless the object opts out", () => {
  const cases = [
    [
      object("apps/v1/StatefulSet"),
      "metadata.labels spec.template.metadata.labels spec.volumeClaimTemplates.*.metadata.labels spec.selector.matchLabels",
    ],
    [object("batch/v1/CronJob"), "metadata.labels spec.jobTemplate.spec.template.metadata.labels"],
    [
      object("apps/v1/DaemonSet", annotated("disable-default-ownership-label-rules")),
      "metadata.labels spec.selector.matchLabels",
    ],
    [object("v1/Service"), "metadata.labels spec.selector"],
    [object("v1/Service", annotated("disable-label-scoping")), "metadata.labels"],
    [object("policy/v1/PodDisruptionBudget"), "metadata.labels"],
  ];
  const rules = [...BUILT_IN_CONFIG.ownershipLabelRules, ...BUILT_IN_CONFIG.labelScopingRules];
  for (const [resource, paths] of cases) assert.equal(matchingRules(rules, resource).map(dotted).join(" "), paths);
});

Deno.test("a StorageClass is in the storage-class group", () => {
  const groups = matchingRules(BUILT_IN_CONFIG.changeGroupBindings, object("storage.k8s.io/v1/StorageClass"));
  assert.deepEqual(groups.map(({ name }) => short(name)), ["storage-class"]);
});

Deno.test("a custom resource follows its CRD and namespace, and opting out leaves only the last rule", () => {
  const rulesOf = (yaml) =>
    matchingRules(BUILT_IN_CONFIG.changeRuleBindings, object("example.test/v1/Tree", yaml))
      .map(({ rules, ignoreIfCyclical }) => short(rules[0]) + (ignoreIfCyclical ? "?" : ""));
  assert.deepEqual(rulesOf("metadata: {namespace: shop}"), [
    "upsert after upserting crds-{api-group}-{kind}",
    "delete before deleting crds?",
    "upsert after upserting namespaces-{namespace}",
    "upsert after upserting pod-related?",
  ]);
  assert.deepEqual(rulesOf(annotated("disable-default-change-group-and-rules")), [
    "upsert after upserting pod-related?",
  ]);
});

Deno.test("a bare Pod's environment follows a versioned ConfigMap only if no copy keeps the bare name", () => {
  const placesFor = (annotation) =>
    matchingRules(BUILT_IN_CONFIG.templateRules, object("v1/ConfigMap", annotated(annotation)))
      .flatMap((rule) => matchingRules(rule.affectedResources.objectReferences, object("v1/Pod")).map(dotted));
  assert.ok(placesFor("versioned").includes("spec.containers.*.envFrom.*.configMapRef"));
  assert.deepEqual(placesFor("versioned-keep-original"), ["spec.volumes.*.configMap"]);
});
