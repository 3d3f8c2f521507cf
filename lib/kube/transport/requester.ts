import { messageOf } from "../../base/errors.ts";
import { isObject, type JsonObject } from "../../base/json.ts";
import { pause } from "../../base/concurrency.ts";
import { unlessAborted } from "../../base/abort.ts";
import type { Credential, Credentials } from "../auth/credentials.ts";
import type { Endpoint } from "./endpoint.ts";
import { ConnectionError, isApiError, LostAnswerError } from "../errors.ts";
import { type Answer, exchange, type ExchangeOptions } from "./exchange.ts";
import { Pool } from "./pool.ts";
import { backoff, type Intent, patienceFor, RETRY_BUDGET, shouldRetry } from "./retry_policy.ts";
import { ServerClock } from "./server_clock.ts";
import { jsonOrNothing, notKubernetes, refusalIn, retryAfter, warningsIn } from "./status.ts";
import { type RateLimit, type Release, Throttle } from "./throttle.ts";
import { type Headers, WireError } from "./wire.ts";

export type Call = {
  intent: Intent;
  method?: string;
  /** A function is asked again for each attempt. */
  path: string | (() => string);
  /** Requests with the same lane share a queue; see `Throttle`. */
  lane: string;
  accept?: string;
  body?: string;
  contentType?: string;
  /** The answer may be big enough to be worth compressing. */
  large?: boolean;
  resumable?: boolean;
  signal?: AbortSignal;
  onWarning?: (text: string) => void;
  /** Told when an attempt broke off or timed out, so that the next can ask for less. */
  onCut?: () => void;
};

export type RequesterOptions = RateLimit & {
  endpoint: Endpoint;
  credentials: Credentials;
  /** Sent with every request. */
  headers: Headers;
  compress: boolean;
  /** Ends every request and connection when it aborts. */
  lifetime: AbortSignal;
  requestTimeout?: number;
  retryBudget?: number;
  onDebug?: (text: string) => void;
  onWarning?: (text: string) => void;
};

/** A request reached the server, but its answer kept breaking off or did not come in time. */
export class UnansweredError extends ConnectionError {}

/** How one sort of answer is read. `read` may throw a `WireError` to have the request repeated. */
type Reader<T> = { read(answer: Answer): T; streamed?: ExchangeOptions["streamed"] };

/** What one attempt learnt besides its result. */
type Attempt = { timeouts: number; credential?: Credential; pause?: number };

/** How long after an outage a 401 or 403 is put down to the server still starting. */
const RECOVERY_PERIOD = 10_000;
const MAX_RENEWALS = 2;
const MAX_OPTIONAL_CUTS = 2;
const MAX_PAUSE = 30_000;

/** The one request layer: credentials, throttling, deadlines, retries and timings. It never logs a body or a header. */
export class Requester {
  readonly clock: ServerClock = new ServerClock();
  readonly lifetime: AbortSignal;
  readonly #options: RequesterOptions;
  readonly #pool: Pool;
  readonly #throttle: Throttle;
  readonly #prefix: string;
  #reached = false;
  #accepted = false;
  #downSince?: number;
  #recoveringUntil = 0;

  constructor(options: RequesterOptions) {
    this.#options = options;
    this.lifetime = options.lifetime;
    this.#pool = new Pool(options.endpoint, options.lifetime);
    this.#throttle = new Throttle(options);
    this.#prefix = options.endpoint.url.pathname.replace(/\/+$/, "");
  }

  json(call: Call): Promise<JsonObject> {
    let cuts = 0;
    return this.#send(call, {
      read(answer) {
        const body = jsonOrNothing(answer.text);
        if (isObject(body)) return body;
        // The server streams long lists, so one that fails midway has already said 200.
        const cutShort = answer.text === "" || answer.text.startsWith("{");
        const dispensable = call.intent === "optional" || call.intent === "probe";
        if (cutShort && !(dispensable && ++cuts > MAX_OPTIONAL_CUTS)) {
          throw new WireError("cut", "the answer was cut short");
        }
        const type = answer.headers["content-type"];
        throw notKubernetes(`it sent ${cutShort ? "incomplete JSON" : type ?? "something that is not JSON"}`);
      },
    });
  }

  text(call: Call): Promise<string> {
    return this.#send(call, { read: ({ text }) => text });
  }

  /** Retries until the stream has begun. From then on, a cut or a silence of `patience` throws a `WireError`. */
  stream(call: Call, streamed: { patience?: number } = {}): Promise<AsyncIterable<Uint8Array>> {
    return this.#send(call, {
      streamed,
      read({ status, chunks }) {
        if (!chunks) throw notKubernetes(`it answered ${status} where a stream was expected`);
        return chunks;
      },
    });
  }

  warn(text: string): void {
    this.#options.onWarning?.(text);
  }

  async #send<T>(call: Call, reader: Reader<T>): Promise<T> {
    const signals = [call.signal, this.lifetime];
    let failures = 0, timeouts = 0, renewals = 0;
    let firstFailure: number | undefined;
    for (;;) {
      const attempt: Attempt = { timeouts };
      try {
        return await this.#attempt(call, { reader, attempt });
      } catch (error) {
        for (const signal of signals) signal?.throwIfAborted();
        if (isApiError(error, 401) && renewals++ < MAX_RENEWALS) {
          if (await unlessAborted(this.#options.credentials.renew(attempt.credential!), signals)) continue;
        }
        const now = performance.now();
        firstFailure ??= now;
        if (error instanceof WireError && error.fault === "timeout") timeouts++;
        const retry = shouldRetry(error, {
          intent: call.intent,
          failures: ++failures,
          timeouts,
          failingFor: now - firstFailure,
          downFor: now - (this.#downSince ?? now),
          reached: this.#reached,
          accepted: this.#accepted,
          recovering: now < this.#recoveringUntil,
          budget: this.#options.retryBudget ?? RETRY_BUDGET,
        });
        if (!retry) throw error instanceof WireError ? this.#giveUp(call, error) : error;
        if ((error instanceof WireError && error.mayHaveActed) || isApiError(error, 504)) call.onCut?.();
        await pause(Math.min(MAX_PAUSE, attempt.pause ?? 0) + backoff(failures), ...signals);
      }
    }
  }

  async #attempt<T>(call: Call, { reader, attempt }: { reader: Reader<T>; attempt: Attempt }): Promise<T> {
    const { credentials, requestTimeout, onDebug } = this.#options;
    const { method = "GET", body, resumable } = call;
    const signals = [call.signal, this.lifetime];
    const release = await this.#throttle.acquire(call.lane, signals);
    const path = pathOf(call);
    let outcome: Parameters<Release>[0] = "other";
    let sentAt = Date.now();
    try {
      const credential = attempt.credential = credentials.current ?? await unlessAborted(credentials.obtain(), signals);
      sentAt = Date.now();
      const request = { method, path: this.#prefix + path, headers: this.#headers(call, credential), body, resumable };
      const answer = await exchange(this.#pool, request, {
        certificate: credential.certificate,
        signals,
        patience: Math.max(requestTimeout ?? 0, patienceFor(call.intent, attempt.timeouts)),
        deadline: requestTimeout,
        streamed: reader.streamed,
      });
      this.#heard(answer, sentAt);
      onDebug?.(`${method} ${path}: ${answer.status} in ${Date.now() - sentAt}ms`);
      outcome = answer.status === 429 ? "strained" : "answered";
      if (call.onWarning) { for (const text of warningsIn(answer.headers)) call.onWarning(text); }
      if (answer.status >= 200 && answer.status < 300) return reader.read(answer);
      attempt.pause = retryAfter(answer.headers);
      throw refusalIn(answer);
    } catch (error) {
      if (error instanceof WireError) {
        if (error.fault === "cut") outcome = "strained";
        if (error.fault === "unreachable") this.#downSince ??= performance.now() - (Date.now() - sentAt);
        onDebug?.(`${method} ${path}: ${error.message} after ${Date.now() - sentAt}ms`);
      }
      throw error;
    } finally {
      release(outcome);
    }
  }

  #headers({ accept = "application/json", body, contentType, large }: Call, { authorization }: Credential): Headers {
    const headers: Headers = { ...this.#options.headers, accept };
    if (authorization) headers.authorization = authorization;
    if (body !== undefined) headers["content-type"] = contentType ?? "application/json";
    if (large && this.#options.compress) headers["accept-encoding"] = "gzip";
    return headers;
  }

  #heard({ headers, status }: Answer, sentAt: number): void {
    if (this.#downSince !== undefined) this.#recoveringUntil = performance.now() + RECOVERY_PERIOD;
    this.#downSince = undefined;
    this.#reached = true;
    this.#accepted ||= status < 300;
    if (status < 500 && headers.date) this.clock.observe(String(headers.date), { sentAt, receivedAt: Date.now() });
  }

  #giveUp(call: Call, error: WireError): ConnectionError {
    const { origin } = this.#options.endpoint.url;
    if (!error.mayHaveActed) {
      const hint = error.fault === "untrusted"
        ? "Check the cluster's certificate-authority, tls-server-name and proxy, and the user's client certificate."
        : "Check that the cluster is running, and that the kubeconfig's context names the right one.";
      return new ConnectionError(`Connecting to ${origin}: ${messageOf(error)}`, { hint });
    }
    const message = `${call.method ?? "GET"} ${origin}${this.#prefix}${pathOf(call).split("?")[0]}: ${error.message}`;
    return call.intent === "write" ? new LostAnswerError(message) : new UnansweredError(message);
  }
}

function pathOf({ path }: Call): string {
  return typeof path === "string" ? path : path();
}
