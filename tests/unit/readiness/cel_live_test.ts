// A file of its own, so that no other test has loaded RE2 first.
import assert from "node:assert/strict";
import { createJudge } from "../../../lib/readiness/judge.ts";
import { OURS } from "../../../lib/resource/names.ts";
import { object } from "./objects.ts";

Deno.test("a pattern works in CEL that only the live object has", async () => {
  const readyWhen = (source) => object("v1/ConfigMap", { metadata: { annotations: { [OURS.readyWhen]: source } } });
  const judge = await createJudge({ config: { waitRules: [] }, resources: [readyWhen("true")] });
  assert.equal(judge.verdict(readyWhen("'abc'.matches('^a')"), { now: 0 }).state, "ready");
});
