import assert from "node:assert/strict";
import { matchingRules } from "../../../lib/rules/matchers.ts";
import { contextWith, object } from "../diff/support.ts";

const subjects = {
  web: object(
    "apps/v1/Deployment",
    "{metadata: {name: web, namespace: shop, annotations: {a: '', b: x}}, spec: {l: [{v: []}, {v: 0}], zero: 0}}",
  ),
  node: object("v1/Node", "{metadata: {name: node}, spec: {l: [{v: {}}, {v: null}, {}]}}"),
  tree: object("gateway.networking.k8s.io/v1/Tree", "{metadata: {name: tree, namespace: farm}}"),
};

const cases = [
  ["", ""],
  ["allMatcher: {}", "web node tree"],
  ["anyMatcher: {}", ""],
  ["andMatcher: {}", "web node tree"],
  ["anyMatcher: {matchers: [apiGroupKindMatcher: {kind: Node}, customResourceMatcher: {}]}", "node tree"],
  ["andMatcher: {matchers: [hasNamespaceMatcher: {}, customResourceMatcher: {}]}", "tree"],
  ["notMatcher: {matcher: {apiGroupKindMatcher: {kind: Node}}}", "web tree"],
  ["apiGroupKindMatcher: {apiGroup: apps, kind: Deployment}", "web"],
  ["apiVersionKindMatcher: {apiVersion: apps/v1beta1, kind: Deployment}", ""],
  ["kindNamespaceNameMatcher: {kind: Deployment, namespace: shop, name: web}", "web"],
  [
    "kindNamespaceNameMatcher: {kind: Deployment, name: web}, kindNamespaceNameMatcher: {kind: Node, name: node}",
    "node",
  ],
  ["hasAnnotationMatcher: {keys: [a, b]}", "web"],
  ["hasAnnotationMatcher: {keys: [a, toString]}", ""],
  ["hasNamespaceMatcher: {}", "web tree"],
  ["hasNamespaceMatcher: {names: [farm]}", "tree"],
  ["emptyFieldMatcher: {path: [spec, zero]}", "node tree"],
  ["emptyFieldMatcher: {path: [spec, l, {allIndexes: true}, v]}", "node tree"],
  ["emptyFieldMatcher: {path: [spec, l, {index: 0}, v]}", "web node tree"],
];
for (const [matchers, expected] of cases) {
  Deno.test(`[${matchers}] matches [${expected}]`, () => {
    const { waitRules } = contextWith(`waitRules: [{resourceMatchers: [${matchers}]}]`).config;
    const matched = Object.entries(subjects).filter(([, subject]) => matchingRules(waitRules, subject).length > 0);
    assert.equal(matched.map(([name]) => name).join(" "), expected);
  });
}
