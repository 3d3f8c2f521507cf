import type { Env } from "../kube/config/files.ts";
import { formatDuration } from "../base/duration.ts";
import { InputError, messageOf } from "../base/errors.ts";

const DEFAULT_TIMEOUT = 120_000;

/** A URL that is safe to print: no user, password, query or fragment, since each may hold a token. */
export function redactUrl(text: string): string {
  const url = URL.parse(text);
  // An unescaped '/', '?' or '#' in a password leaves no way to tell where it ends.
  if (!url?.host) return `${text.slice(0, text.indexOf("://"))}://<redacted>`;
  return `${url.protocol}//${url.host}${url.pathname}${url.search ? "?<redacted>" : ""}`;
}

/** The body of a GET, following redirects. The time limit covers the whole of it. Throws `InputError`. */
export async function* download(
  address: string,
  { env, timeout = DEFAULT_TIMEOUT, signal }: { env: Env; timeout?: number; signal?: AbortSignal },
): AsyncGenerator<Uint8Array> {
  const failure = (reason: string) => new InputError(`Requesting URL '${redactUrl(address)}': ${reason}`);
  const url = URL.parse(address);
  if (!url) throw failure("the URL is not valid; special characters in a password must be percent-encoded");

  const { httpGet } = await import("../kube/transport/http_get.ts");
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(), timeout);
  try {
    yield* await httpGet(url, { env, signal: signal ? AbortSignal.any([signal, stop.signal]) : stop.signal });
  } catch (error) {
    signal?.throwIfAborted();
    throw failure(stop.signal.aborted ? `not finished within ${formatDuration(timeout)}` : messageOf(error));
  } finally {
    clearTimeout(timer);
    stop.abort();
  }
}
