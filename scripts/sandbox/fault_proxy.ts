import type { Buffer } from "node:buffer";
import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createSecureServer, type Http2ServerRequest, type Http2ServerResponse } from "node:http2";
import { Agent, createServer, request as send } from "node:https";
import type { AddressInfo, Socket } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { guardAgainstGoaway } from "../../lib/kube/transport/goaway_guard.ts";
import { endToEndHeaders, type Exchange, runExchange } from "./fault_exchange.ts";
import { ActiveRule, chooseFaults, type FaultRule, type LoggedRequest } from "./fault_rules.ts";
import { writeKubeconfig } from "./kubeconfig.ts";
import type { SandboxSettings } from "./layout.ts";
import { type LinkOptions, startRelay } from "./link.ts";

export type FaultProxyOptions = LinkOptions & {
  /** Offers only HTTP/1.1, rather than only HTTP/2. */
  http1?: boolean;
  /** Serves the API under a path such as `/k8s/clusters/local`, and answers 404 outside it. */
  pathPrefix?: string;
  /** The bearer token in its kubeconfig; by default an administrator's. Client certificates end at the proxy. */
  token?: string;
  rules?: FaultRule[];
};

export type FaultProxy = Disposable & {
  /** Its URL, with the path prefix. */
  server: string;
  /** The path of a kubeconfig that goes through it. */
  kubeconfig: string;
  /** Every request so far, in order of arrival. */
  requests: LoggedRequest[];
  inject(rule: FaultRule): ActiveRule;
  /** Removes all rules, and empties the log. */
  reset(): void;
  /** Throws if any rule, removed ones included, did not fire as it said it would. */
  verify(): void;
  /** Cuts every open connection now. */
  cutAll(): void;
  /** Stops it. If a hook threw, this throws the same error. */
  close(): void;
};

type Forwarding = { url: string; body: Buffer; signal: AbortSignal; plain?: boolean };

/** The API server's own limit on streams, and enough memory (in MB) that large lists never trip Node's guard. */
const HTTP2_OPTIONS = { settings: { maxConcurrentStreams: 100 }, maxSessionMemory: 1024 };

/** Starts a TLS-terminating proxy in front of the real API server, which logs requests and injects faults. */
export async function startFaultProxy(sandbox: SandboxSettings, options: FaultProxyOptions = {}): Promise<FaultProxy> {
  const { pathPrefix = "", token = sandbox.token } = options;
  const agent = new Agent({ ca: sandbox.ca, keepAlive: true });
  const requests: LoggedRequest[] = [];
  const rules = (options.rules ?? []).map((rule) => new ActiveRule(rule));
  const connections = new Map<number | undefined, { socket: Socket; id: number }>();
  const hookErrors: unknown[] = [];
  let connectionCount = 0;

  function forward(request: LoggedRequest, { url, body, signal, plain }: Forwarding) {
    request.forwarded = true;
    const headers = {
      ...request.headers,
      "content-length": body.length,
      ...plain && { "accept-encoding": "identity" },
    };
    const path = request.faults.includes("ignore-dry-run") ? url.replace(/(?<=[?&])dryRun=\w*&?/, "") : url;
    const target = { host: "127.0.0.1", port: sandbox.ports.api, agent, method: request.method, path, headers };
    return new Promise<IncomingMessage>((resolve, reject) => {
      const upstream = send(target, resolve).on("error", reject).end(body);
      signal.addEventListener("abort", () => upstream.destroy());
    });
  }

  async function handle(
    incoming: IncomingMessage | Http2ServerRequest,
    response: ServerResponse | Http2ServerResponse,
  ): Promise<void> {
    const connection = connections.get(incoming.socket.remotePort);
    if (!connection) return;
    const cut = () => void connection.socket.destroy();
    const abort = new AbortController();
    const { signal } = abort;
    const isServed = incoming.url!.startsWith(`${pathPrefix}/`);
    const url = isServed ? incoming.url!.slice(pathPrefix.length) : incoming.url!;
    const request = logEntry(incoming, { url, connection: connection.id });
    requests.push(request);
    response.on("error", () => {}).on("close", () => {
      request.end = performance.now();
      abort.abort();
    });

    const goAway = () => {
      if ("stream" in incoming) incoming.stream.session?.close();
      else response.setHeader("connection", "close");
    };
    try {
      const body = await buffer(incoming);
      request.body = body.toString();
      const faults = isServed ? chooseFaults(rules, request) : [NOT_FOUND];
      await runExchange({
        request,
        response: response as Exchange["response"],
        signal,
        forward: (options) => forward(request, { url, body, signal, ...options }),
        goAway,
        cut: () => signal.aborted || cut(),
      }, faults);
    } catch (error) {
      if (signal.aborted) return;
      if (request.faults.at(-1) === "hook" && !request.forwarded) hookErrors.push(error);
      cut();
    }
  }

  const listener = options.http1
    ? createServer({ ...sandbox.serving, ALPNProtocols: ["http/1.1"] }, handle)
    : createSecureServer({ ...sandbox.serving, ...HTTP2_OPTIONS }, handle);
  listener.on("session", guardAgainstGoaway);
  listener.on("secureConnection", (socket: Socket) => {
    const { remotePort } = socket;
    connections.set(remotePort, { socket: socket.setNoDelay(), id: ++connectionCount });
    socket.on("error", () => {}).on("close", () => connections.delete(remotePort));
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");

  const { port } = listener.address() as AddressInfo;
  const relay = options.roundTrip || options.cutEvery ? await startRelay(port, options) : undefined;
  const server = `https://127.0.0.1:${relay?.port ?? port}${pathPrefix}`;
  const path = join(sandbox.dir, `kubeconfig-${crypto.randomUUID()}`);
  const cutAll = () => connections.forEach(({ socket }) => socket.destroy());
  const close = () => {
    relay?.close();
    listener.close();
    cutAll();
    agent.destroy();
    if (hookErrors.length > 0) throw hookErrors[0];
  };
  return {
    server,
    kubeconfig: writeKubeconfig(path, { server, ca: sandbox.ca, user: { token } }),
    requests,
    inject(rule) {
      rules.push(new ActiveRule(rule));
      return rules.at(-1)!;
    },
    reset() {
      for (const rule of rules) rule.remove();
      requests.length = 0;
    },
    verify: () => rules.forEach((rule) => rule.verify()),
    cutAll,
    close,
    [Symbol.dispose]: close,
  };
}

const NOT_FOUND = { type: "refuse", status: 404, message: "the path is outside the proxy's prefix" } as const;

function logEntry(
  incoming: IncomingMessage | Http2ServerRequest,
  { url, connection }: { url: string; connection: number },
): LoggedRequest {
  const { pathname, searchParams } = new URL(`https://proxy${url}`);
  return {
    method: incoming.method!,
    path: pathname,
    query: Object.fromEntries(searchParams),
    headers: endToEndHeaders(incoming.headers),
    body: "",
    connection,
    start: performance.now(),
    forwarded: false,
    faults: [],
  };
}
