import type { Buffer } from "node:buffer";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { writeKubeconfig } from "./kubeconfig.ts";
import type { SandboxSettings } from "./layout.ts";

export type LinkOptions = {
  /** Milliseconds added to each round trip, half in each direction. */
  roundTrip?: number;
  /** Each connection is cut once this many bytes have come from the server over it. */
  cutEvery?: number;
};

/** A TCP relay on loopback. It sees only encrypted bytes, and so costs little. */
export type Relay = {
  port: number;
  readonly stats: { connections: number; cuts: number; bytesFromServer: number };
  /** Cuts every open connection, and goes on accepting new ones. */
  cutAll(): void;
  close(): void;
};

export type Link = Relay & Disposable & { server: string; kubeconfig: string };

/** Puts a slow or flaky link in front of the API server, with an administrator's kubeconfig that goes through it. */
export async function startLink(sandbox: SandboxSettings, options: LinkOptions = {}): Promise<Link> {
  const relay = await startRelay(sandbox.ports.api, options);
  const server = `https://127.0.0.1:${relay.port}`;
  const path = join(sandbox.dir, `kubeconfig-${crypto.randomUUID()}`);
  const kubeconfig = writeKubeconfig(path, { server, ca: sandbox.ca, user: { token: sandbox.token } });
  return { ...relay, server, kubeconfig, [Symbol.dispose]: relay.close };
}

/** Relays a new loopback port to an existing one. */
export async function startRelay(port: number, { roundTrip = 0, cutEvery = Infinity }: LinkOptions): Promise<Relay> {
  const stats = { connections: 0, cuts: 0, bytesFromServer: 0 };
  const sockets = new Set<Socket>();

  /** Timers of equal length fire in order, so the bytes stay in order. */
  const later = (action: () => void) => roundTrip > 0 ? void setTimeout(action, roundTrip / 2) : action();

  function carry(from: Socket, to: Socket, limit: number): void {
    let carried = 0;
    sockets.add(from.setNoDelay());
    from.on("error", () => from.destroy()).on("close", () => {
      sockets.delete(from);
      later(() => to.end(() => to.destroy()));
    }).on("data", (chunk: Buffer) => {
      if (from.destroyed) return;
      const part = chunk.subarray(0, limit - carried);
      carried += part.length;
      later(() => to.writable && to.write(part));
      if (carried < limit) return;
      stats.cuts++;
      from.destroy();
    });
  }

  const listener = createServer((client) => {
    stats.connections++;
    const upstream = connect(port, "127.0.0.1").on("data", (chunk) => stats.bytesFromServer += chunk.length);
    carry(client, upstream, Infinity);
    carry(upstream, client, cutEvery);
  }).listen(0, "127.0.0.1");
  await once(listener, "listening");

  const cutAll = () => sockets.forEach((socket) => socket.destroy());
  const close = () => {
    listener.close();
    cutAll();
  };
  return { port: (listener.address() as AddressInfo).port, stats, cutAll, close };
}
