import assert from "node:assert/strict";
import { mapLimited, pause } from "../../../lib/base/concurrency.ts";

Deno.test("mapLimited() keeps to its limit, and gives results in the items' order", async () => {
  let [running, most] = [0, 0];
  const doubled = await mapLimited([5, 1, 3, 0, 2], 2, async (n) => {
    most = Math.max(most, ++running);
    await pause(n);
    running--;
    return n * 2;
  });
  assert.deepEqual([doubled, most], [[10, 2, 6, 0, 4], 2]);
});

Deno.test("mapLimited() starts no further item after a failure", async () => {
  const started: number[] = [];
  const slow = Promise.withResolvers<void>();
  const mapping = mapLimited([0, 1, 2, 3], 2, async (n) => {
    started.push(n);
    if (n === 1) throw new Error("one");
    await slow.promise;
  });
  await assert.rejects(mapping, /one/);
  slow.resolve();
  await pause(0);
  assert.deepEqual(started, [0, 1]);
});

Deno.test("pause() throws the reason of whichever signal aborts, and adds no listener to it", async () => {
  const [quiet, stop] = [new AbortController(), new AbortController()];
  stop.signal.addEventListener = () => assert.fail("a listener was added");
  const reason = new Error("stopped");
  const pausing = pause(3_600_000, quiet.signal, undefined, stop.signal);
  stop.abort(reason);
  await assert.rejects(pausing, (error) => error === reason);
  await assert.rejects(pause(0, stop.signal), (error) => error === reason);
});
