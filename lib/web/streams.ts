import type { Context } from "npm:hono@5.0.3";
import { stream } from "npm:hono@5.0.3/streaming";
import { pause } from "../base/concurrency.ts";
import { problemOf } from "./problem.ts";
import type { StreamLine } from "./wire.ts";

export type Send<T> = (data: T) => Promise<void>;

/** Answers with a line of JSON for each `send`. `produce`'s signal aborts when the page leaves or `stop` does. */
export function streamLines<T>(
  c: Context,
  { stop, produce }: { stop: AbortSignal; produce: (send: Send<T>, signal: AbortSignal) => Promise<void> },
): Response {
  c.header("Content-Type", "application/x-ndjson");
  return stream(c, async (body) => {
    const left = new AbortController();
    body.onAbort(() => left.abort());
    const signal = AbortSignal.any([stop, left.signal]);
    const write = async (line: StreamLine<T>) => void await body.writeln(JSON.stringify(line));
    try {
      await produce((data) => write({ data }), signal);
    } catch (error) {
      if (!signal.aborted) await write({ problem: problemOf(error) });
    }
  });
}

const BATCH_INTERVAL = 50;

/** Gathers items that cannot wait into batches. If the reader lags by more than `limit`, the oldest are dropped. */
export function batcher<T>(send: Send<T[]>, limit: number): { push(item: T): void; drained(): Promise<void> } {
  const pending: T[] = [];
  let flushing: Promise<void> | undefined;
  async function flush(): Promise<void> {
    while (pending.length > 0) {
      await pause(BATCH_INTERVAL);
      await send(pending.splice(0).slice(-limit));
    }
    flushing = undefined;
  }
  return {
    push(item) {
      if (pending.push(item) > 2 * limit) pending.splice(0, limit);
      flushing ??= flush();
    },
    drained: () => flushing ?? Promise.resolve(),
  };
}
