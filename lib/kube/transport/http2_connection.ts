import http2 from "node:http2";
import { type Link, networkProblem } from "./dial.ts";
import { guardAgainstGoaway } from "./goaway_guard.ts";
import { type Connection, type Exchange, type Sink, WireError, type WireRequest } from "./wire.ts";

/** With the default of 64 KiB, a big list crawls over a long link and the server drops watches as too slow. */
const WINDOW = 16 << 20;
/** An API server's usual limit, assumed until it announces its own. A request beyond the limit would wait silently. */
const MAX_STREAMS = 100;
/**
 * Only pings detect a dead peer. Silence is counted in timer ticks, so that a busy event loop does not look like one.
 */
const HEARTBEAT = { interval: 3000, pingAfter: 2, deadAfter: 6, idleAfter: 20 };

const { NGHTTP2_CANCEL, NGHTTP2_REFUSED_STREAM } = http2.constants;

type Open = { request: WireRequest; fail(error: WireError): void };

export class Http2Connection implements Connection {
  retired = false;
  readonly #link: Link;
  readonly #session: http2.ClientHttp2Session;
  readonly #open = new Map<http2.ClientHttp2Stream, Open>();
  readonly #heartbeat = setInterval(() => this.#beat(), HEARTBEAT.interval);
  #maxStreams = MAX_STREAMS;
  #silentBeats = 0;
  #idleBeats = 0;
  #toldToGo = false;

  constructor(origin: string, link: Link) {
    this.#link = link;
    const session = this.#session = http2.connect(origin, {
      createConnection: () => link.socket,
      settings: { initialWindowSize: WINDOW, enablePush: false },
      // The default of 10 MB counts request bodies not yet sent, and refuses streams beyond it.
      maxSessionMemory: 1024,
    });
    guardAgainstGoaway(session);
    session.on("connect", () => session.destroyed || session.setLocalWindowSize(4 * WINDOW));
    session.on("remoteSettings", ({ maxConcurrentStreams = MAX_STREAMS }) => {
      this.#maxStreams = Math.max(1, Math.min(MAX_STREAMS, maxConcurrentStreams));
    });
    session.on("goaway", (_code, lastStreamId) => this.#goAway(lastStreamId));
    session.on("error", (error) => this.destroy(networkProblem(error)));
    session.on("close", () => this.destroy());
  }

  get hasRoom(): boolean {
    return !this.retired && this.#open.size < this.#maxStreams;
  }

  send(request: WireRequest, sink: Sink): Exchange {
    const stream = this.#start(request);
    this.#idleBeats = 0;
    const finish = (tell?: () => void) => {
      if (!this.#open.delete(stream)) return;
      tell?.();
      if (this.retired && this.#open.size === 0) this.destroy();
    };
    const cancel = (tell?: () => void) => {
      if (this.#open.has(stream) && !stream.closed) stream.close(NGHTTP2_CANCEL);
      finish(tell);
    };
    this.#open.set(stream, { request, fail: (error) => cancel(() => sink.fail(error)) });
    const broken = () =>
      finish(() => {
        const refused = stream.rstCode === NGHTTP2_REFUSED_STREAM;
        sink.fail(
          refused ? new WireError("unsent", "the server refused the stream") : new WireError("cut", "connection lost"),
        );
      });
    // Data can arrive before `response`, so the body is read only from then on.
    stream.on("response", (headers) => {
      this.#silentBeats = 0;
      if (this.#open.has(stream)) sink.head(Number(headers[":status"]), headers);
      stream.on("data", (chunk: Uint8Array) => {
        this.#silentBeats = 0;
        if (this.#open.has(stream)) sink.data(chunk);
      });
      stream.on("end", () => {
        // A cut can look like a clean end, except that the session is gone. After GOAWAY, though, the session goes
        // with its last stream, and only the reader can tell, from a body that does not parse.
        if (stream.rstCode || (this.#session.destroyed && !this.#toldToGo)) broken();
        else finish(() => sink.end());
      });
    });
    stream.on("error", broken).on("close", broken);
    if (request.body !== undefined) stream.end(request.body);
    return { cancel: () => cancel(), pause: () => stream.pause(), resume: () => stream.resume() };
  }

  retire(): void {
    this.retired = true;
    if (this.#open.size === 0) this.destroy();
  }

  destroy(reason = "connection lost"): void {
    this.retired = true;
    clearInterval(this.#heartbeat);
    const open = [...this.#open.values()];
    for (const { fail } of open) fail(new WireError("cut", reason));
    this.#session.destroy();
    this.#link.destroy();
  }

  #start({ method, path, headers, body }: WireRequest): http2.ClientHttp2Stream {
    try {
      return this.#session.request({ ":method": method, ":path": path, ...headers }, { endStream: body === undefined });
    } catch (error) {
      this.retire();
      throw new WireError("unsent", networkProblem(error));
    }
  }

  #goAway(lastStreamId: number): void {
    this.#toldToGo = true;
    this.retire();
    for (const [stream, { request, fail }] of this.#open) {
      const ignored = (stream.id ?? 0) > lastStreamId;
      if (ignored || request.resumable) fail(new WireError("unsent", "the server is closing the connection"));
    }
  }

  #beat(): void {
    // An unused connection is closed, so that it does not keep a script's process alive for ever.
    if (this.#open.size === 0 && ++this.#idleBeats >= HEARTBEAT.idleAfter) return this.retire();
    this.#silentBeats++;
    if (this.#silentBeats >= HEARTBEAT.deadAfter) return this.destroy("the server stopped answering");
    if (this.#silentBeats !== HEARTBEAT.pingAfter || this.#session.destroyed) return;
    // A session that is closing sends no ping. Its remaining requests have deadlines of their own.
    if (this.#session.closed) this.#silentBeats = 0;
    else this.#session.ping((error) => error || (this.#silentBeats = 0));
  }
}
