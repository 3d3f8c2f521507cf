import { once } from "node:events";
import http from "node:http";
import { pipeline, type Readable } from "node:stream";
import { createBrotliDecompress, createGunzip } from "node:zlib";
import { VERSION } from "../../base/version.ts";
import { dial, networkProblem } from "./dial.ts";
import { endpointOf } from "./endpoint.ts";
import type { Env } from "../config/files.ts";
import { fetchVariables } from "../config/process_access.ts";
import { loginOf } from "./wire.ts";

/** Every socket stays open until `signal` aborts, so the caller must abort it when it has finished. */
type GetOptions = { env: Env; signal: AbortSignal };

/** `breakage` gives the error that the connection has met, if any. */
type Answer = { response: http.IncomingMessage; breakage: () => unknown };

const MAX_HEADER_BYTES = 1024 * 1024;
const MAX_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];

/**
 * The body of a web address, with the proxies and certificate checks that a cluster gets. A user and password in the
 * URL go only to its own origin. No error holds a path, a query or a password.
 */
export async function httpGet(url: URL, options: GetOptions): Promise<AsyncIterable<Uint8Array>> {
  const logins = new Map<string, string>();
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    if (url.username || url.password) logins.set(url.origin, loginOf(url));
    const authorization = logins.get(url.origin);
    const { response, breakage } = await ask(url, { ...options, headers: authorization ? { authorization } : {} });
    const { statusCode = 0, statusMessage, headers: { location } } = response;
    if (statusCode >= 200 && statusCode < 300) return bodyOf({ response, breakage });
    if (!REDIRECTS.includes(statusCode) || !location) throw new Error(`${statusCode} ${statusMessage}`.trim());
    const next = URL.parse(location, url);
    if (!next || !/^https?:$/.test(next.protocol)) throw new Error("it redirects to something that is no HTTP URL");
    url = next;
  }
  throw new Error("too many redirects");
}

async function ask(
  url: URL,
  { env, signal, headers }: GetOptions & { headers: http.OutgoingHttpHeaders },
): Promise<Answer> {
  env = { ...fetchVariables(), ...env };
  const anyProxy = env.ALL_PROXY || env.all_proxy;
  const endpoint = await endpointOf({ server: url.origin }, { http_proxy: anyProxy, https_proxy: anyProxy, ...env });
  // An HTTP proxy is asked for a plain URL itself, since most allow a tunnel only to port 443.
  const relay = url.protocol === "http:" && endpoint.proxy?.url.protocol.startsWith("http") && endpoint.proxy;
  const link = await dial(relay || endpoint, { http1Only: true, signal });
  signal.addEventListener("abort", link.destroy);
  const request = http.get({
    createConnection: () => link.socket,
    path: (relay ? url.origin : "") + url.pathname + url.search,
    headers: {
      "host": url.host,
      "accept": "*/*",
      "accept-encoding": "gzip",
      "user-agent": `kapp/${VERSION}`,
      ...relay && relay.url.username && { "proxy-authorization": loginOf(relay.url) },
      ...headers,
    },
    maxHeaderSize: MAX_HEADER_BYTES,
    signal,
  });
  let breakage: unknown;
  const [response] = await once(request.on("error", (error) => breakage ??= error), "response").catch((error) => {
    throw new Error(networkProblem(error));
  });
  return { response, breakage: () => breakage };
}

async function* bodyOf({ response, breakage }: Answer): AsyncGenerator<Uint8Array> {
  const encoding = response.headers["content-encoding"]?.toLowerCase();
  const decoder = encoding === "gzip" ? createGunzip() : encoding === "br" ? createBrotliDecompress() : undefined;
  const body: Readable = decoder ? pipeline(response, decoder, () => {}) : response;
  try {
    yield* body;
    // A body of no stated length ends with its connection, and a reset must not pass for that end.
    const isDelimited = "content-length" in response.headers || "transfer-encoding" in response.headers;
    if (!isDelimited && breakage()) throw breakage();
  } catch (error) {
    throw new Error(`the answer was cut short or is damaged: ${networkProblem(error)}`);
  }
}
