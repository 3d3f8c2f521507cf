import assert from "node:assert/strict";
import { createJudge } from "../../../lib/readiness/judge.ts";
import { KappError } from "../../../lib/base/errors.ts";
import { ANNOTATION, OURS } from "../../../lib/resource/names.ts";
import { condition, object, summary } from "./objects.ts";

const database = (status, annotations) => object("shop.test/v1/Database", { metadata: { annotations }, status });
const reporting = (...conditions) => database({ conditions });
const cel = (ready, failed) => ({ [OURS.readyWhen]: ready, [OURS.failedWhen]: failed });
const verdict = (fields) => ({ [OURS.verdict]: JSON.stringify({ version: 1, generation: 2, ...fields }) });
const noCapacity = condition("Ready=False", { reason: "NoCapacity" });

function judgeOf(resources, rule, ytt) {
  const waitRules = rule ? [{ resourceMatchers: [{ allMatcher: {} }], conditionMatchers: [], ...rule }] : [];
  return createJudge({ config: { waitRules }, ytt, resources });
}

const MATCHERS = {
  conditionMatchers: [
    condition("Up=True", { success: true }),
    condition("Down=True", { failure: true }),
    condition("Broken=True", { failure: true, supportsObservedGeneration: true }),
    condition("Accepted=True", { unblockChanges: true }),
    condition("Slow=True", { failure: true, timeout: "30s" }),
  ],
};

// deno-fmt-ignore
const cases = [
  ["a custom resource without status", database(), "ready"],
  ["a status that follows no convention", database({ phase: "Odd", conditions: "none" }), "ready"],
  ["a stale Ready", database({ observedGeneration: 1, conditions: [condition("Ready=True")] }), "waiting: Waiting for generation 2 to be observed"],
  ["a stale refusal", database({ observedGeneration: "1", conditions: [noCapacity] }), "waiting: Waiting for generation 2 to be observed; last report: Condition Ready is not True (False): NoCapacity"],
  ["a current refusal", database({ observedGeneration: 2, conditions: [noCapacity] }), "waiting: Condition Ready is not True (False): NoCapacity"],
  ["a current Ready", reporting(condition("Ready=True", { observedGeneration: 2 }), condition("Stalled=False")), "ready"],
  ["Stalled", reporting(noCapacity, condition("Stalled=True", { reason: "BadSize" })), "failed: Stalled: BadSize"],
  ["a stale Stalled", reporting(condition("Stalled=True", { observedGeneration: 1 })), "waiting: Waiting for generation 2 to be observed; last report: Stalled"],
  ["a built-in kind's Ready condition", object("v1/Node", { status: { conditions: [noCapacity] } }), "ready"],

  ["a rule, before the conventions", reporting(noCapacity, condition("Up=True")), "ready: Encountered successful condition Up == True", MATCHERS],
  ["failure, before success", reporting(condition("Up=True"), condition("Down=True", { reason: "Oops" })), "failed: Encountered failure condition Down == True: Oops", MATCHERS],
  ["a stale hit, before unblocking", reporting(condition("Broken=True", { observedGeneration: 1 }), condition("Accepted=True")), "waiting: Waiting for generation 2 to be observed", MATCHERS],
  ["an unblocking hit", reporting(condition("Accepted=True")), "waiting, unblocks: Encountered unblocking condition Accepted == True", MATCHERS],
  ["no hit", database(), "waiting: No failing or successful conditions found", MATCHERS],
  ["a rule that awaits the generation", reporting(condition("Up=True")), "waiting: Waiting for generation 2 to be observed", { ...MATCHERS, supportsObservedGeneration: true }],
  ["deletion, before a rule", object("v1/Secret", { metadata: { deletionTimestamp: "2030-01-01T00:00:00Z" } }), "waiting: Deleting", { cel: { ready: "true" } }],

  ["CEL arithmetic on JSON numbers", database({ up: 3, load: 0.5 }, cel("self.status.up * 2 + 1 == 7 && self.status.load < 1")), "ready"],
  ["false CEL", database({ up: 1 }, cel("self.status.up\n  > 2")), "waiting: Waiting for 'self.status.up > 2'"],
  ["a missing field", database(undefined, cel("self.status.up > 2")), "waiting: Waiting for 'self.status.up > 2' (No such key: status)"],
  ["a null field", database({ up: null }, cel("self.status.up > 2")), "waiting: Waiting for 'self.status.up > 2' (No such key: up)"],
  ["a field of another type", database({ up: "3" }, cel("self.status.up")), "error: Evaluating 'self.status.up': Expected it to give a bool"],
  ["failed-when, before ready-when", database({ bad: true }, cel("true", "self.status.bad")), "failed: Failed because 'self.status.bad'"],
  ["failed-when on a missing field", database({}, cel("true", "self.status.bad")), "ready"],
  ["failed-when alone", database({ conditions: [noCapacity] }, cel(undefined, "false")), "waiting: Condition Ready is not True (False): NoCapacity"],
  ["CEL annotations on a stale status", database({ observedGeneration: 1 }, cel("true", "true")), "waiting: Waiting for generation 2 to be observed"],
  ["CEL annotations, before a rule", database({}, cel("true")), "ready", MATCHERS],
  ["a CEL rule's message", database({ up: 1 }), "waiting: 1 up", { cel: { ready: "false", message: "string(self.status.up) + ' up'" } }],
  ["annotations that a ReplicaSet inherited", object("apps/v1/ReplicaSet", { metadata: { annotations: { ...cel("false"), ...verdict({ state: "failed" }) }, ownerReferences: [{ kind: "Deployment" }] } }), "ready"],

  ["a controller's verdict, before CEL", database({}, { ...cel("false"), ...verdict({ state: "ready" }) }), "ready"],
  ["a reported failure", database({}, verdict({ state: "failed", reason: "No disk" })), "failed: No disk"],
  ["a stale verdict alone", database({}, verdict({ state: "ready", generation: 1 })), "waiting: Waiting for a verdict on generation 2"],
  ["a stale verdict beside a rule", database({}, { ...cel("true"), ...verdict({ state: "failed", generation: 1 }) }), "ready"],
  ["a verdict on a kind without generations", object("v1/ConfigMap", { metadata: { generation: undefined, annotations: verdict({ state: "waiting", generation: undefined }) } }), "waiting: Reported as waiting by its controller"],
  ["a verdict without its generation", database({}, verdict({ state: "ready", generation: undefined })), `error: Expected annotation '${OURS.verdict}' to have a number as "generation"`],
  ["a verdict in a later format", database({}, verdict({ version: 2 })), `error: Expected annotation '${OURS.verdict}' to have "version": 1`],
  ["a verdict that is not JSON", database({}, { [OURS.verdict]: "ready" }), `error: Expected annotation '${OURS.verdict}' to be JSON`],
];

for (const [name, resource, expected, rule] of cases) {
  Deno.test(`verdict() on ${name}`, async () => {
    const judge = await judgeOf([resource], rule);
    assert.equal(summary(judge.verdict(resource, { awaitCustom: true, now: 0 })), expected);
    if (expected !== "ready") assert.equal(judge.isImmediate(resource, { awaitCustom: true }), false);
  });
}

Deno.test("a custom resource is not awaited unless that is asked for", async () => {
  const judge = await judgeOf([]);
  assert.equal(judge.verdict(reporting(noCapacity), { now: 0 }).state, "ready");
  assert.equal(judge.isImmediate(database(), { awaitCustom: false }), true);
  assert.equal(judge.isImmediate(object("v1/ConfigMap"), { awaitCustom: true }), true);
});

Deno.test("a condition's timeout runs only while it holds without a break", async () => {
  const judge = await judgeOf([], MATCHERS);
  const slow = reporting(condition("Slow=True", { lastTransitionTime: "1960-01-01T00:00:00Z" }));
  const steps = [[slow, 0], [slow, 29], [database(), 30], [slow, 31], [slow, 60], [slow, 61]];
  const states = steps.map(([resource, seconds]) => judge.verdict(resource, { now: seconds * 1000 }).state);
  assert.deepEqual(states, ["waiting", "waiting", "waiting", "waiting", "waiting", "failed"]);
});

Deno.test("CEL sees associated objects, and they are asked for only when it reads them", async () => {
  const reader = database({}, cel("associated.exists(p, p.kind == 'Pod')"));
  const other = database({}, cel("self.status.associated == 'associated'"));
  const judge = await judgeOf([reader, other]);
  assert.deepEqual([reader, other].map(judge.needsAssociated), [true, false]);
  assert.equal(judge.verdict(reader, { now: 0 }).state, "waiting");
  assert.equal(judge.verdict(reader, { associated: [object("v1/Pod")], now: 0 }).state, "ready");
});

Deno.test("an exists manifest's CEL judges the live object, which lacks the annotation", async () => {
  const judge = await judgeOf([database({}, { ...cel("self.status.up"), [ANNOTATION.exists]: "" })]);
  assert.equal(judge.verdict(database({ up: false }), { now: 0 }).state, "waiting");
});

Deno.test("createJudge() refuses bad CEL and says where it is", async () => {
  await assert.rejects(
    judgeOf([
      database({}, cel("self.up ==")),
      object("v1/Pod", { metadata: { annotations: cel("true", "status.bad") } }),
    ]),
    {
      name: "InputError",
      message:
        /ready-when' on database\/web .*Unexpected token.*\n.*failed-when' on pod\/web .*Unknown variable: status/,
    },
  );
  await assert.rejects(
    judgeOf([], { cel: { ready: "1 + 1" } }),
    /waitRules\[0\].cel.ready: Expected it to give a bool/,
  );
  await assert.rejects(judgeOf([database({}, cel(""))]), { name: "InputError" });
});

Deno.test("a ytt function's answer is final, and is asked for once for each state", async () => {
  const rule = { ...MATCHERS, ytt: { funcContractV1: { "resource.star": "" } } };
  for (
    const [result, expected] of [
      [{ done: true, successful: true }, "ready"],
      [{ done: true, message: "Rotten" }, "failed: Rotten"],
      [{ unblockChanges: true, message: "Green" }, "waiting, unblocks: Green"],
    ]
  ) {
    const answers = [JSON.stringify({ result })];
    const judge = await judgeOf([], rule, () => answers.pop());
    const resource = reporting(condition("Down=True"));
    for (const now of [0, 1]) assert.equal(summary(await judge.verdict(resource, { now })), expected);
  }
  const broken = await judgeOf([], rule, () => {
    throw new KappError("no such field");
  });
  assert.match(summary(await broken.verdict(database(), { now: 0 })), /^error: .*no such field/);
});
