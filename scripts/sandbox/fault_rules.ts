/** What the fault proxy can do to a request, and how a rule chooses requests. */
import { inspect } from "node:util";

/** One request as the proxy saw it. Times are `performance.now()` readings. */
export type LoggedRequest = {
  method: string;
  /** Without the proxy's path prefix and without the query. */
  path: string;
  query: Record<string, string>;
  headers: Record<string, string>;
  body: string;
  /** Counts the client's connections from 1. */
  connection: number;
  start: number;
  /** Absent while the request is open. */
  end?: number;
  /** The status sent to the client, if one was. */
  status?: number;
  /** Whether the API server got the request. */
  forwarded: boolean;
  faults: Fault["type"][];
};

/** `before` the server gets the request, `after` it has answered, or after the first half of its first chunk. */
export type Moment = "before" | "after" | "mid-body";

export type Fault =
  /** Holds the request for that many milliseconds, and then goes on. */
  | { type: "delay"; duration: number }
  /** Awaits `run`, and then goes on. This is the way to change an object just before the client does. */
  | { type: "hook"; run: (request: LoggedRequest) => unknown }
  /** Sends GOAWAY (on HTTP/1.1, `Connection: close`), and then goes on. */
  | { type: "goaway" }
  /** Takes `dryRun` out of the query, as a server that ignores it does, and then goes on. */
  | { type: "ignore-dry-run" }
  /** Answers with this body, by default with 200. A text is sent as it is, and anything else as JSON. */
  | { type: "answer"; body: unknown; status?: number; contentType?: string }
  /** Passes the request on, and answers with what `edit` makes of the server's JSON. */
  // deno-lint-ignore no-explicit-any
  | { type: "rewrite"; edit: (body: any) => unknown }
  /** Answers with a Status. `retryAfter` is in seconds. With `when: "after"` the server has acted all the same. */
  | { type: "refuse"; status: number; retryAfter?: number; message?: string; when?: "before" | "after" }
  /** Answers as the server does to an old page token (a 410) or to an old watch (a 410 inside the stream). */
  | { type: "expire" }
  /** Destroys the client's connection, and with it every other request on it. */
  | { type: "cut"; when: Moment }
  /** Goes silent on this request until the client gives up. */
  | { type: "stall"; when: Moment };

/** A rule applies to the requests that meet all of its conditions. */
export type FaultRule = {
  method?: string | string[];
  /** A string matches any path that contains it. */
  path?: string | RegExp;
  /** `true` requires a parameter, `false` forbids it, and a string must equal it: `{ dryRun: false }`. */
  query?: Record<string, string | boolean>;
  match?: (request: LoggedRequest) => boolean;
  /** How many matching requests to let through first. */
  skip?: number;
  /** How many requests to act on. The default is all of them. */
  times?: number;
  /** A test fails if its rule never fires, unless the rule says that it must `never` fire, or only `maybe` does. */
  fires?: "never" | "maybe";
  /** A function chooses afresh for each request, and may choose nothing. */
  fault: Fault | ((request: LoggedRequest) => Fault | undefined);
};

export class ActiveRule {
  /** How many requests it has acted on. */
  hits = 0;
  readonly #rule: FaultRule;
  /** Made with the rule, so that its stack shows which one is meant. */
  readonly #origin = new Error("The rule was made here");
  #seen = 0;
  #removed = false;

  constructor(rule: FaultRule) {
    this.#rule = rule;
  }

  remove(): void {
    this.#removed = true;
  }

  /** Throws if the rule has not fired although it should have, or the other way round. */
  verify(): void {
    const { fires } = this.#rule;
    if (fires === "maybe" || (fires === "never") === (this.hits === 0)) return;
    const what = fires ? `must never fire, and fired ${this.hits} times` : "never fired";
    throw new Error(`A fault rule ${what}: ${inspect(this.#rule)}`, { cause: this.#origin });
  }

  faultFor(request: LoggedRequest): Fault | undefined {
    const { skip = 0, times = Infinity, fault } = this.#rule;
    if (this.#removed || this.hits >= times || !meets(request, this.#rule) || this.#seen++ < skip) return undefined;
    const chosen = typeof fault === "function" ? fault(request) : fault;
    if (chosen) this.hits++;
    return chosen;
  }
}

/** Asks the rules in order, up to the first whose fault settles the request. Later rules keep their turn. */
export function chooseFaults(rules: ActiveRule[], request: LoggedRequest): Fault[] {
  const faults: Fault[] = [];
  for (const rule of rules) {
    const fault = rule.faultFor(request);
    if (!fault) continue;
    faults.push(fault);
    if (!["delay", "hook", "goaway", "ignore-dry-run"].includes(fault.type)) break;
  }
  return faults;
}

function meets(request: LoggedRequest, { method, path, query = {}, match }: FaultRule): boolean {
  if (method && ![method].flat().includes(request.method)) return false;
  if (path && !(typeof path === "string" ? request.path.includes(path) : path.test(request.path))) return false;
  const hasQuery = Object.entries(query).every(([name, wanted]) =>
    typeof wanted === "boolean" ? name in request.query === wanted : request.query[name] === wanted
  );
  return hasQuery && (match?.(request) ?? true);
}

/** Whether the request asks the server to change something for real. */
export function isWrite({ method, path, query }: LoggedRequest): boolean {
  return method !== "GET" && !("dryRun" in query) && !path.endsWith("reviews");
}

export function isWatch({ query }: LoggedRequest): boolean {
  return query.watch === "1" || query.watch === "true";
}
