import assert from "node:assert/strict";
import { couldFitQuota } from "../../../lib/review/quota.ts";

const refusal = (requested, limited) =>
  `pods "web" is forbidden: exceeded quota: cap, requested: ${requested}, used: ${limited}, limited: ${limited}`;

const cases = [
  ["accepts a count that is used up", refusal("pods=1", "pods=1"), true],
  ["compares decimal suffixes", refusal("requests.cpu=500m", "requests.cpu=1"), true],
  ["compares binary suffixes", refusal("requests.memory=1025Mi", "requests.memory=1Gi"), false],
  ["needs every resource to fit", refusal("pods=1,requests.cpu=2", "pods=3,requests.cpu=1"), false],
  ["does not vouch for an amount that it cannot read", refusal("pods=many", "pods=3"), false],
  ["does not vouch for another refusal", 'pods "web" is forbidden: failed quota: cap: must specify cpu', false],
];
for (const [name, message, expected] of cases) {
  Deno.test(`couldFitQuota() ${name}`, () => assert.equal(couldFitQuota({ message }), expected));
}
