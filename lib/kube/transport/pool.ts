import { type ClientCertificate, dial } from "./dial.ts";
import type { Endpoint } from "./endpoint.ts";
import { Http1Connection } from "./http1_connection.ts";
import { Http2Connection } from "./http2_connection.ts";
import { type Connection, WireError } from "./wire.ts";

/**
 * The connections to one server. One HTTP/2 connection normally carries everything. Another is opened whenever all are
 * full, so that watches and logs, which hold their streams, never starve requests.
 */
export class Pool {
  readonly #endpoint: Endpoint;
  readonly #lifetime: AbortSignal;
  readonly #connections = new Set<Connection>();
  #certificate?: ClientCertificate;
  #dialling?: Promise<void>;
  #multiplexed = true;

  /** Every connection is destroyed when `lifetime` aborts. */
  constructor(endpoint: Endpoint, lifetime: AbortSignal) {
    this.#endpoint = endpoint;
    this.#lifetime = lifetime;
    lifetime.addEventListener("abort", () => this.#connections.forEach((connection) => connection.destroy()));
  }

  /** A connection with room, to be used before the next `await`. If there is none, `grow` and ask again. */
  free(certificate: ClientCertificate | undefined): Connection | undefined {
    if (certificate?.cert !== this.#certificate?.cert) {
      this.#certificate = certificate;
      for (const connection of this.#connections) connection.retire();
    }
    for (const connection of this.#connections) if (connection.hasRoom) return connection;
  }

  /** Callers share one dial, unless the server has shown that each needs a socket of its own. */
  grow(): Promise<void> {
    if (!this.#multiplexed) return this.#add();
    return this.#dialling ??= this.#add().finally(() => this.#dialling = undefined);
  }

  async #add(): Promise<void> {
    const certificate = this.#certificate;
    const { url } = this.#endpoint;
    const link = await dial(this.#endpoint, { certificate, signal: this.#lifetime });
    if (this.#lifetime.aborted || link.socket.destroyed || certificate !== this.#certificate) {
      link.destroy();
      throw new WireError("unsent", "connection lost");
    }
    this.#multiplexed = link.http2;
    const connection = link.http2 ? new Http2Connection(url.origin, link) : new Http1Connection(url.host, link);
    this.#connections.add(connection);
    link.socket.once("close", () => this.#connections.delete(connection));
  }
}
