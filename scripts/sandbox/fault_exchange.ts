import type { Buffer } from "node:buffer";
import type { IncomingMessage, OutgoingHttpHeaders } from "node:http";
import type { Writable } from "node:stream";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { type Fault, isWatch, type LoggedRequest, type Moment } from "./fault_rules.ts";

/** One request's two ends, whichever HTTP version the client speaks. */
export type Exchange = {
  request: LoggedRequest;
  response: Writable & { writeHead(status: number, headers: OutgoingHttpHeaders): unknown; flushHeaders(): void };
  /** Aborted once the client has gone or has its answer. */
  signal: AbortSignal;
  /** `plain` asks for an answer that is not compressed. */
  forward(options?: { plain?: boolean }): Promise<IncomingMessage>;
  goAway(): void;
  cut(): void;
};

/** Long enough for what was already written to reach the client ahead of a cut. */
const FLUSH_DELAY = 20;

const HOP_HEADERS = new Set(["connection", "keep-alive", "transfer-encoding", "upgrade", "host", "te"]);

const REASONS: Record<number, string> = {
  401: "Unauthorized",
  403: "Forbidden",
  404: "NotFound",
  409: "Conflict",
  410: "Expired",
  422: "Invalid",
  429: "TooManyRequests",
  500: "InternalError",
  503: "ServiceUnavailable",
  504: "Timeout",
};

/** The headers that a proxy passes on. */
export function endToEndHeaders(headers: Record<string, unknown>): Record<string, string> {
  const kept = Object.entries(headers).filter(([name]) => !name.startsWith(":") && !HOP_HEADERS.has(name));
  return Object.fromEntries(kept) as Record<string, string>;
}

/** Plays the faults in order, up to the first that settles the request, and otherwise relays it untouched. */
export async function runExchange(exchange: Exchange, faults: Fault[]): Promise<void> {
  const { request, response, signal } = exchange;
  for (const fault of faults) {
    request.faults.push(fault.type);
    switch (fault.type) {
      case "delay":
        await sleep(fault.duration, undefined, { signal });
        break;
      case "hook":
        await fault.run(request);
        break;
      case "goaway":
        exchange.goAway();
        break;
      case "ignore-dry-run":
        break;
      case "answer":
        request.status = fault.status ?? 200;
        response.writeHead(request.status, { "content-type": fault.contentType ?? "application/json" });
        return void response.end(typeof fault.body === "string" ? fault.body : JSON.stringify(fault.body));
      case "rewrite": {
        const answer = await exchange.forward({ plain: true });
        return answerJson(exchange, fault.edit(await json(answer)), { status: answer.statusCode! });
      }
      case "refuse":
        await advanceTo(exchange, fault.when ?? "before");
        return refuse(exchange, fault);
      case "expire":
        return expire(exchange);
      case "cut":
        await advanceTo(exchange, fault.when);
        return exchange.cut();
      case "stall":
        return await advanceTo(exchange, fault.when);
    }
  }
  const answer = await exchange.forward();
  relayHead(exchange, answer);
  answer.on("error", exchange.cut).pipe(response);
}

async function advanceTo(exchange: Exchange, moment: Moment): Promise<void> {
  if (moment === "before") return;
  const answer = await exchange.forward();
  if (moment === "after") return void answer.on("error", () => {}).resume();
  relayHead(exchange, answer);
  for await (const chunk of answer as AsyncIterable<Buffer>) {
    exchange.response.write(chunk.subarray(0, chunk.length >> 1));
    break;
  }
  await sleep(FLUSH_DELAY);
}

function relayHead({ request, response }: Exchange, answer: IncomingMessage): void {
  request.status = answer.statusCode!;
  response.writeHead(request.status, endToEndHeaders(answer.headers));
  response.flushHeaders();
}

function refuse(exchange: Exchange, fault: { status: number; retryAfter?: number; message?: string }): void {
  const { status, retryAfter, message = `the fault proxy answered ${status}` } = fault;
  const headers = retryAfter === undefined ? {} : { "retry-after": String(retryAfter) };
  answerJson(exchange, failure(status, message), { status, headers });
}

function expire(exchange: Exchange): void {
  if (!isWatch(exchange.request)) return refuse(exchange, { status: 410, message: "the continue token is too old" });
  answerJson(exchange, { type: "ERROR", object: failure(410, "too old resource version") }, { status: 200 });
}

function failure(code: number, message: string): object {
  return { kind: "Status", apiVersion: "v1", metadata: {}, status: "Failure", message, reason: REASONS[code], code };
}

function answerJson(
  { request, response }: Exchange,
  body: unknown,
  { status, headers }: { status: number; headers?: OutgoingHttpHeaders },
): void {
  request.status = status;
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(`${JSON.stringify(body)}\n`);
}
