import assert from "node:assert/strict";
import { createJudge } from "../../../lib/readiness/judge.ts";
import { OURS } from "../../../lib/resource/names.ts";
import { object } from "./objects.ts";

const status = { phase: "Running", count: 1, pattern: "^(?!x)", long: `${"a".repeat(200)}!`, list: ["Running"] };

async function judged(source: string) {
  const resource = object("shop.test/v1/Database", { metadata: { annotations: { [OURS.readyWhen]: source } }, status });
  const warnings = new Set();
  const judge = await createJudge({ config: { waitRules: [] }, resources: [resource], warn: (w) => warnings.add(w) });
  const early = [...warnings];
  return { early, state: judge.verdict(resource, { now: 0 }).state, warnings: [...warnings] };
}

const cases = [
  ["self.status.phase.matches('(?i)^run[[:alpha:]]+$')", "ready"],
  ["matches(self.status.phase, 'nn')", "ready"],
  ["self.status.list.all(p, p.matches('^\\\\pL+$'))", "ready"],
  ["self.status.long.matches('^(a+)+$')", "waiting"],
  ["self.status.absent.matches('a')", "waiting"],
  ["self.status.count.matches('a')", "error"],
  ["self.status.phase.matches('(' + '')", "error"],
  ["self.status.phase.matches('(' + '') || true", "ready"],
];
for (const [source, state] of cases) {
  Deno.test(`${source} is ${state}`, async () => {
    assert.deepEqual(await judged(source), { state, early: [], warnings: [] });
  });
}

Deno.test("matches() of what cannot be a string is refused", async () => {
  await assert.rejects(judged("[1].matches('a')"), /takes two strings/);
});

Deno.test("an invalid written pattern is refused before any verdict", async () => {
  await assert.rejects(judged("self.status.phase.matches('(')"), /ready-when.*Invalid regex '\('/);
});

Deno.test("POSIX classes work beside a lookahead, and only inside brackets", async () => {
  assert.equal((await judged("self.status.phase.matches('^(?!x)[[:upper:]][_[:lower:]]+$')")).state, "ready");
  assert.equal((await judged("'p'.matches('^(?!x)[:alpha:]$')")).state, "ready");
});

Deno.test("a lookahead gets a warning that names its place, before any verdict if it is written out", async () => {
  const written = await judged("self.status.phase.matches('^(?!x)')");
  const live = await judged("self.status.phase.matches(self.status.pattern)");
  assert.deepEqual([written.state, live.state, written.early.length], ["ready", "ready", 1]);
  assert.deepEqual(live.warnings, written.early);
  assert.match(written.early[0], /ready-when' on database.* has the regex '\^\(\?!x\)', which is not RE2/);
});
