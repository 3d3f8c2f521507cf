import assert from "node:assert/strict";
import { once } from "node:events";
import { eventStream, reporting } from "../../../lib/library/events.ts";

const message = (text) => ({ type: "warning", text });

Deno.test("eventStream() gives every event before the run's error", async () => {
  const seen = [];
  const stream = eventStream(({ onEvent }) => {
    ["a", "b"].map(message).forEach(onEvent);
    return Promise.reject(new Error("failed"));
  }, {});
  await assert.rejects(async () => {
    for await (const { text } of stream) seen.push(text);
  }, /failed/);
  assert.deepEqual(seen, ["a", "b"]);
});

Deno.test("eventStream() starts nothing if it is closed before it is read", async () => {
  const stream = eventStream(() => assert.fail("started"), {});
  await stream.return();
  assert.equal((await stream.next()).done, true);
});

Deno.test("eventStream() can be left while a read is pending, and waits for the clean-up", async () => {
  let cleaned = false;
  const stream = eventStream(async ({ signal }) => {
    await once(signal, "abort");
    await new Promise((resolve) => setTimeout(resolve));
    cleaned = true;
    throw signal.reason;
  }, {});
  const pending = stream.next();
  await stream.return();
  assert.deepEqual([cleaned, (await pending).done], [true, true]);
});

Deno.test("reporting() turns a listener's error into an abort, and throws it once the run has ended", async () => {
  const failure = new Error("listener");
  let aborted;
  const onEvent = () => {
    throw failure;
  };
  const running = reporting({ onEvent }, (hooks) => {
    hooks.onEvent(message("a"));
    aborted = hooks.signal.aborted;
    return Promise.resolve();
  });
  await assert.rejects(running, (error) => error === failure);
  assert.equal(aborted, true);
});
