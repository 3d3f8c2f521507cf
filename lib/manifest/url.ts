import { Buffer } from "node:buffer";
import { unescape } from "node:querystring";
import { formatDuration } from "../resource/duration.ts";
import { InputError, messageOf } from "../resource/errors.ts";

const DEFAULT_TIMEOUT = 120_000;

/** A URL that is safe to print: no user, password, query or fragment, since each may hold a token. */
export function redactUrl(text: string): string {
  const url = URL.parse(text);
  // An unescaped '/', '?' or '#' in a password leaves no way to tell where it ends.
  if (!url?.host) return `${text.slice(0, text.indexOf("://"))}://<redacted>`;
  return `${url.protocol}//${url.host}${url.pathname}${url.search ? "?<redacted>" : ""}`;
}

/** `fetch` refuses a URL with credentials. As a header, they are also dropped at a redirect to another site. */
function requestFor(url: URL, signal: AbortSignal): Request {
  const bare = Object.assign(new URL(url), { username: "", password: "" });
  const headers = new Headers();
  if (url.username || url.password) {
    const credentials = Buffer.from(`${unescape(url.username)}:${unescape(url.password)}`);
    headers.set("authorization", `Basic ${credentials.toString("base64")}`);
  }
  return new Request(bare, { headers, signal });
}

/** The innermost cause, without the URLs that runtimes put into their messages. */
function networkReason(error: unknown): string {
  while (error instanceof Error && error.cause) error = error.cause;
  return messageOf(error).replace(/^error sending request.*?\): /, "").replace(/\w+:\/\/\S*/g, "<URL>");
}

/** The body of a GET, following redirects. The time limit covers the whole of it. Throws `InputError`. */
export async function* download(
  address: string,
  { timeout = DEFAULT_TIMEOUT, signal }: { timeout?: number; signal?: AbortSignal },
): AsyncGenerator<Uint8Array> {
  const failure = (reason: string) => new InputError(`Requesting URL '${redactUrl(address)}': ${reason}`);
  const url = URL.parse(address);
  if (!url) throw failure("the URL is not valid; special characters in a password must be percent-encoded");

  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(), timeout);
  try {
    const response = await fetch(requestFor(url, signal ? AbortSignal.any([signal, stop.signal]) : stop.signal));
    if (!response.ok) throw failure(`${response.status} ${response.statusText}`.trim());
    if (response.body) yield* response.body;
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof InputError) throw error;
    throw failure(stop.signal.aborted ? `not finished within ${formatDuration(timeout)}` : networkReason(error));
  } finally {
    clearTimeout(timer);
    stop.abort();
  }
}
