import { Buffer } from "node:buffer";
import { gunzipSync } from "node:zlib";
import { formatDuration } from "../../base/duration.ts";
import { onAbort, type Signals, unlessAborted } from "../../base/abort.ts";
import type { ClientCertificate } from "./dial.ts";
import type { Pool } from "./pool.ts";
import { type Connection, type Headers, WireError, type WireRequest } from "./wire.ts";

/** A successful answer to a `streamed` request has `chunks` and no text. Iterate them, or the stream stays open. */
export type Answer = { status: number; headers: Headers; text: string; chunks?: AsyncIterable<Uint8Array> };

export type ExchangeOptions = {
  certificate?: ClientCertificate;
  signals: Signals;
  /** How long the server may stay silent before the answer is complete, or before a stream has begun. */
  patience: number;
  /** The longest that this may take in all. */
  deadline?: number;
  /** `patience` here is how long the server may stay silent once the stream has begun. */
  streamed?: { patience?: number };
};

/** Chunks held for a slow reader before the sender is told to wait. */
const BACKLOG = 256;

/** One attempt at one request. Throws a `WireError`, or the reason of the signal that aborted. */
export async function exchange(pool: Pool, request: WireRequest, options: ExchangeOptions): Promise<Answer> {
  for (;;) {
    for (const signal of options.signals) signal?.throwIfAborted();
    const connection = pool.free(options.certificate);
    if (connection) return await receive(connection, request, options);
    await unlessAborted(pool.grow(), options.signals);
  }
}

function receive(connection: Connection, request: WireRequest, options: ExchangeOptions): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const chunks: Uint8Array[] = [];
    let head: Answer;
    let outcome: { error?: unknown } | undefined;
    let wake: (() => void) | undefined;

    const under = connection.send(request, {
      head(status, headers) {
        head = { status, headers, text: "" };
        if (!options.streamed || status !== 200) return;
        clearTimeout(deadline);
        clearTimeout(silence);
        silence = undefined;
        resolve(head = { ...head, chunks: stream(options.streamed.patience) });
      },
      data(chunk) {
        if (chunks.push(chunk) === BACKLOG && head.chunks) under.pause();
        if (head.chunks) wake?.();
        else heardAt = performance.now();
      },
      end() {
        finish({});
        if (head.chunks) return;
        try {
          const body = chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
          head.text = decoder.decode(head.headers["content-encoding"] === "gzip" ? gunzipSync(body) : body);
          resolve(head);
        } catch {
          reject(new WireError("cut", "the answer was cut short"));
        }
      },
      fail: (error) => fail(error),
    });

    const timedOut = (limit: number) => fail(new WireError("timeout", `no answer in ${formatDuration(limit)}`));
    let heardAt = performance.now();
    const checkSilence = () => {
      const left = heardAt + options.patience - performance.now();
      if (left > 0) silence = setTimeout(checkSilence, left);
      else timedOut(options.patience);
    };
    let silence: ReturnType<typeof setTimeout> | undefined = setTimeout(checkSilence, options.patience);
    const deadline = options.deadline ? setTimeout(timedOut, options.deadline, options.deadline) : undefined;
    const withdrawals = options.signals.map((signal) => onAbort(signal, () => fail(signal!.reason)));

    function finish(result: { error?: unknown }): void {
      outcome ??= result;
      clearTimeout(silence);
      clearTimeout(deadline);
      for (const withdraw of withdrawals) withdraw();
      under.cancel();
      wake?.();
    }

    function fail(error: unknown): void {
      finish({ error });
      reject(error);
    }

    async function* stream(patience: number | undefined): AsyncGenerator<Uint8Array> {
      try {
        while (chunks.length > 0 || !outcome) {
          if (chunks.length > 0) yield* chunks.splice(0);
          else {
            under.resume();
            if (patience) silence = setTimeout(timedOut, patience, patience);
            await new Promise<void>((awake) => wake = awake);
            clearTimeout(silence);
          }
        }
        if ("error" in outcome) throw outcome.error;
      } finally {
        finish({});
      }
    }
  });
}

const decoder = new TextDecoder();
