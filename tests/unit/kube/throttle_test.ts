import assert from "node:assert/strict";
import { Throttle } from "../../../lib/kube/transport/throttle.ts";
import { until } from "../../support/until.ts";

const settled = () => new Promise((resolve) => setTimeout(resolve));

function crowd(throttle, lanes, signal?) {
  const started = [];
  const outcomes = lanes.map((lane) =>
    throttle.acquire(lane, [signal]).then((release) => started.push({ lane, release }))
  );
  return { started, outcomes: Promise.allSettled(outcomes) };
}

Deno.test("Throttle halves the limit once for a wave of strain, and success wins it back", async () => {
  const { started } = crowd(new Throttle(), Array(2000).fill("a"));
  const wave = async (outcome) => {
    for (const { release } of started.splice(0)) release(outcome);
    await settled();
    return started.length;
  };
  await settled();
  assert.equal(started.length, 64);
  assert.deepEqual([await wave("strained"), await wave("strained"), await wave("answered")], [32, 16, 20]);
  for (let i = 0; i < 6; i++) await wave("answered");
  assert.equal(started.length, 64);
});

Deno.test("Throttle lets a lone request pass hundreds in another lane", async () => {
  const { started } = crowd(new Throttle(), [...Array(500).fill("bulk"), "lone"]);
  await settled();
  for (const { release } of started.splice(0).slice(0, 2)) release("answered");
  await settled();
  assert.deepEqual(started.map(({ lane }) => lane), ["bulk", "lone"]);
});

Deno.test("Throttle admits only the burst at once, and an abort ends every wait", async () => {
  const stop = new AbortController();
  const { started, outcomes } = crowd(new Throttle({ qps: 0.001, burst: 3 }), Array(100).fill("a"), stop.signal);
  await settled();
  stop.abort();
  assert.equal((await outcomes).filter(({ status }) => status === "rejected").length, 97);
  assert.equal(started.length, 3);
});

Deno.test("Throttle refills its tokens", async () => {
  const { started, outcomes } = crowd(new Throttle({ qps: 500, burst: 1 }), Array(10).fill("a"));
  await outcomes;
  assert.equal(started.length, 10);
});

Deno.test("Throttle keeps to a rate given alone, and lanes still take turns under it", async () => {
  const stop = new AbortController();
  const { started, outcomes } = crowd(new Throttle({ qps: 20 }), [...Array(60).fill("bulk"), "lone"], stop.signal);
  await until("the lone request starts", () => started.some(({ lane }) => lane === "lone"));
  stop.abort();
  await outcomes;
  assert.ok(started.findIndex(({ lane }) => lane === "lone") < 30);
  assert.ok(started.length >= 22);
});
