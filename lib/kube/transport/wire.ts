// What the two HTTP versions have in common.
import { unescape } from "node:querystring";

export type Headers = Record<string, string | string[] | undefined>;

export type WireRequest = {
  method: string;
  path: string;
  headers: Headers;
  body?: string;
  /**
   * The caller can resume this request, so it is ended as soon as the server announces that it will close the
   * connection.
   */
  resumable?: boolean;
};

/** Gets `head`, any number of `data`, then `end`; or `fail` at any point. Nothing follows `end` or `fail`. */
export type Sink = {
  head(status: number, headers: Headers): void;
  data(chunk: Uint8Array): void;
  end(): void;
  fail(error: WireError): void;
};

/** A request under way. After `cancel`, its sink hears nothing more. */
export type Exchange = { cancel(): void; pause(): void; resume(): void };

export interface Connection {
  /** Whether it will take no more requests, ever. */
  readonly retired: boolean;
  /** Whether it would start another request at once. */
  readonly hasRoom: boolean;
  /** The sink is never called before this returns. Throws a `WireError` if nothing could be sent. */
  send(request: WireRequest, sink: Sink): Exchange;
  /** Lets the current requests finish, then closes. */
  retire(): void;
  destroy(): void;
}

/**
 * - `untrusted`: a certificate or the proxy's refusal stands in the way, which seldom passes.
 * - `unreachable`: no connection could be made.
 * - `unsent`: the server certainly did not act on the request.
 * - `cut`, `timeout`: it may have.
 */
export type WireFault = "untrusted" | "unreachable" | "unsent" | "cut" | "timeout";

/** One failed attempt. It never leaves this folder: the retry policy turns it into a `ConnectionError`. */
export class WireError extends Error {
  override name = "WireError";
  readonly fault: WireFault;

  constructor(fault: WireFault, message: string) {
    super(message);
    this.fault = fault;
  }

  get mayHaveActed(): boolean {
    return this.fault === "cut" || this.fault === "timeout";
  }
}

/** Sockets write headers as Latin-1 and servers read them as UTF-8. */
export function headerBytes(text: string): string {
  return String.fromCharCode(...new TextEncoder().encode(text));
}

export function basicAuthorization(user: string, password: string): string {
  return `Basic ${btoa(headerBytes(`${user}:${password}`))}`;
}

/** The user and password of a URL, as the value of a header. */
export function loginOf({ username, password }: URL): string {
  return basicAuthorization(unescape(username), unescape(password));
}
