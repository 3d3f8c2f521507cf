import { createPrivateKey, X509Certificate } from "node:crypto";
import { once } from "node:events";
import net from "node:net";
import tls from "node:tls";
import { messageOf } from "../resource/errors.ts";
import { unlessAborted } from "./abort.ts";
import type { Endpoint } from "./endpoint.ts";
import { errorCode } from "./files.ts";
import { type Address, addressOf } from "./proxy.ts";
import { openTunnel } from "./tunnel.ts";
import { WireError } from "./wire.ts";

export type ClientCertificate = { cert: string; key: string };

/** `destroy` ends every layer: left alone, writes pending to a dead peer would keep the process alive. */
export type Link = { socket: net.Socket; http2: boolean; destroy(): void };

const DIAL_TIMEOUT = 10_000;

const NETWORK_PROBLEMS: Record<string, string> = {
  ECONNREFUSED: "connection refused",
  ECONNRESET: "connection reset",
  EPIPE: "connection reset",
  ENOTFOUND: "no such host",
  EAI_AGAIN: "the name could not be resolved",
  EHOSTUNREACH: "no route to host",
  ENETUNREACH: "network is unreachable",
  ETIMEDOUT: "connection timed out",
};

export function networkProblem(error: unknown): string {
  return NETWORK_PROBLEMS[errorCode(error)] ?? messageOf(error);
}

/** Connects through the proxy, if any, and shakes hands. Throws only `WireError`. */
export async function dial(
  endpoint: Endpoint,
  { certificate, signal }: { certificate?: ClientCertificate; signal: AbortSignal },
): Promise<Link> {
  const layers: net.Socket[] = [];
  const destroy = () => layers.toReversed().forEach((socket) => socket.destroy());
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(new Error(`no answer in ${DIAL_TIMEOUT / 1000}s`)), DIAL_TIMEOUT);
  const step = <T>(work: Promise<T>) => unlessAborted(work, [signal, deadline.signal]);
  const layer = async (socket: net.Socket, ready: string) => {
    // An error always ends in `close`, which is what the socket's users listen for.
    layers.push(socket.on("error", () => {}));
    await step(once(socket, ready));
    return socket;
  };
  const { url, proxy } = endpoint;
  try {
    const first = addressOf(proxy?.url ?? url);
    let socket = (await layer(net.connect(first), "connect")).setNoDelay(true);
    if (proxy?.url.protocol === "https:") {
      socket = await layer(tls.connect({ socket, ...identity(first), ca: proxy.authorities }), "secureConnect");
    }
    if (proxy) await step(openTunnel(socket, { proxy: proxy.url, to: addressOf(url) }));
    if (url.protocol === "http:") return { socket, http2: false, destroy };
    const secure = tls.connect({
      socket,
      ...identity({ host: endpoint.serverName ?? addressOf(url).host }),
      ...certificate,
      ca: endpoint.insecure ? undefined : endpoint.authorities,
      rejectUnauthorized: !endpoint.insecure,
      ALPNProtocols: ["h2", "http/1.1"],
    });
    await layer(secure, "secureConnect");
    return { socket: secure, http2: secure.alpnProtocol === "h2", destroy };
  } catch (error) {
    destroy();
    const failure = dialFailure(error);
    // The runtime reports a bad pair as "unsupported protocol".
    if (failure.fault === "untrusted" && certificate && !isPair(certificate)) {
      throw new WireError("untrusted", "TLS: the client certificate and key are damaged or do not belong together");
    }
    throw proxy ? new WireError(failure.fault, `through proxy ${proxy.url.host}: ${failure.message}`) : failure;
  } finally {
    clearTimeout(timer);
  }
}

/** The name that the certificate must bear. An IP address may not be sent as a server name. */
function identity({ host }: Pick<Address, "host">): tls.ConnectionOptions {
  return net.isIP(host) ? { host } : { host, servername: host };
}

function isPair({ cert, key }: ClientCertificate): boolean {
  try {
    return new X509Certificate(cert).checkPrivateKey(createPrivateKey(key));
  } catch {
    return false;
  }
}

function dialFailure(error: unknown): WireError {
  if (error instanceof WireError) return error;
  const code = errorCode(error);
  const aboutTls = !(code in NETWORK_PROBLEMS) &&
    /cert|issuer|signature|ssl|\bkey\b/i.test(`${code} ${messageOf(error)}`);
  return aboutTls
    ? new WireError("untrusted", `TLS: ${messageOf(error)}`)
    : new WireError("unreachable", networkProblem(error));
}
