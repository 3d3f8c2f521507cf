import assert from "node:assert/strict";
import { parseManifests } from "../../../lib/sources/parse.ts";
import { shapeProblems } from "../../../lib/sources/shape.ts";

const problems = (text) => parseManifests(text, { source: "stdin" }).flatMap(shapeProblems);
const object = (type, body) =>
  `apiVersion: ${type.split(" ")[0]}\nkind: ${type.split(" ")[1]}\nmetadata: {name: a}\n${body}`;
const template = (container) => `{template: {spec: {containers: [${container}]}}}`;

Deno.test("shapeProblems() names the field, the fix and the place, but not the value", () => {
  assert.deepEqual(problems(object("v1 Secret", "stringData: {pin: 482913}")), [
    "Expected 'stringData.pin' on resource 'secret/a (v1) cluster' to be a string, but found a number; " +
    "put it in quotes (stdin doc 1, line 1)",
  ]);
});

const cases = [
  ["'no' in a ConfigMap", object("v1 ConfigMap", "data: {country: NO}"), /'data.country' .* found a boolean/],
  ["JSON in a ConfigMap", object("v1 ConfigMap", 'data: {a: {"b": 1}}'), /found a map; quote it/],
  ["plain text in a Secret's data", object("v1 Secret", "data: {a: hunter-2}"), /to be base64 text/],
  [
    "a number in a CronJob's environment",
    object("batch/v1 CronJob", `spec: {jobTemplate: {spec: ${template("{env: [{name: PORT, value: 80}]}")}}}`),
    /'spec.jobTemplate.spec.template.spec.containers\[0\].env\[0\].value'/,
  ],
  ["an environment written as a map", object("apps/v1 Deployment", `spec: ${template("{env: {A: b}}")}`), /be a list/],
  ["quoted replicas", object("apps/v1 Deployment", 'spec: {replicas: "2"}'), /a number, .* without quotes/],
  ["a capitalised key", "apiVersion: v1\nKind: Secret", /'Kind' .* spelled 'kind'/],
  ["a template in a name", "metadata: {name: 'a-{{ .Release.Name }}'}", /not rendered/],
  ["nothing in nulls and wrapped base64", object("v1 Secret", 'data: {a: null, b: "YWJj\\nZA==\\n"}'), /^$/],
  ["nothing in a custom kind of the same name", object("example.com/v1 ConfigMap", "data: {a: 1}"), /^$/],
];
for (const [name, text, expected] of cases) {
  Deno.test(`shapeProblems() finds ${name}`, () => assert.match(problems(text).join("\n"), expected));
}
