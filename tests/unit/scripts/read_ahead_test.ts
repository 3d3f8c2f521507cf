import assert from "node:assert/strict";
import { ReadAhead } from "../../transcripts/read_ahead.ts";

Deno.test("ReadAhead starts the jobs that follow, each once, and none after a drain", async () => {
  const gates = new Map();
  function run(job) {
    assert.ok(!gates.has(job));
    return gates.set(job, Promise.withResolvers()).get(job).promise;
  }
  const queue = new ReadAhead([..."abcde"], { atOnce: 2, run });
  const b = queue.resultOf("b");
  assert.deepEqual([...gates.keys()], ["b", "c"]);
  const drained = queue.drain();
  gates.get("b").resolve("B");
  gates.get("c").reject(new Error("C"));
  await drained;
  assert.deepEqual([await b, gates.size], ["B", 2]);
  await assert.rejects(queue.resultOf("c"), /C/);
  assert.deepEqual([...gates.keys()], ["b", "c", "d", "e"]);
});
