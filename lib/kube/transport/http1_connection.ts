import http from "node:http";
import { type Link, networkProblem } from "./dial.ts";
import { type Connection, type Exchange, type Sink, WireError, type WireRequest } from "./wire.ts";

/** A write on a socket that the server is just closing loses its answer, so ours close before most servers' do. */
const IDLE_LIMIT = 4000;

/** One socket, used for one request at a time. */
export class Http1Connection implements Connection {
  retired = false;
  readonly #host: string;
  readonly #link: Link;
  readonly #agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
  #busy = false;
  #idleTimer?: ReturnType<typeof setTimeout>;

  constructor(host: string, link: Link) {
    this.#host = host;
    this.#link = link;
    this.#agent.createConnection = () => link.socket;
    link.socket.on("end", () => this.retire()).on("close", () => this.retire());
    this.#rest();
  }

  get hasRoom(): boolean {
    return !this.retired && !this.#busy;
  }

  send({ method, path, headers, body }: WireRequest, sink: Sink): Exchange {
    const payload = body === undefined ? undefined : new TextEncoder().encode(body);
    const length = payload && { "content-length": payload.length };
    const request = http.request({
      agent: this.#agent,
      method,
      path,
      headers: { host: this.#host, ...headers, ...length },
    });
    this.#busy = true;
    clearTimeout(this.#idleTimer);
    let response: http.IncomingMessage | undefined;
    let finished = false;
    const abandon = (reason?: string) => {
      if (finished) return;
      finished = true;
      this.destroy();
      if (reason) sink.fail(new WireError("cut", reason));
    };
    request.on("error", (error) => abandon(networkProblem(error)));
    request.on("response", (message) => {
      response = message;
      if (!finished) sink.head(message.statusCode!, message.headers);
      message.on("data", (chunk: Uint8Array) => finished || sink.data(chunk));
      message.on("error", () => abandon("connection lost"));
      message.on("end", () => {
        if (finished || !message.complete) return abandon("connection lost");
        finished = true;
        this.retired ||= !request.shouldKeepAlive;
        this.#rest();
        sink.end();
      });
    });
    request.end(payload);
    return { cancel: () => abandon(), pause: () => response?.pause(), resume: () => response?.resume() };
  }

  retire(): void {
    this.retired = true;
    if (!this.#busy) this.destroy();
  }

  destroy(): void {
    this.retired = true;
    clearTimeout(this.#idleTimer);
    this.#link.destroy();
  }

  #rest(): void {
    this.#busy = false;
    if (this.retired) this.destroy();
    else this.#idleTimer = setTimeout(() => this.retire(), IDLE_LIMIT);
  }
}
