import { Buffer } from "node:buffer";
import type { Socket } from "node:net";
import { unescape } from "node:querystring";
import type { Address } from "./proxy.ts";
import { loginOf, WireError } from "./wire.ts";

type Route = { proxy: URL; to: Address };

/** Asks the proxy at the other end of `socket` to connect it to an address. */
export function openTunnel(socket: Socket, route: Route): Promise<void> {
  return route.proxy.protocol.startsWith("socks") ? socksTunnel(socket, route) : httpTunnel(socket, route);
}

async function httpTunnel(socket: Socket, { proxy, to }: Route): Promise<void> {
  const authority = `${to.host.includes(":") ? `[${to.host}]` : to.host}:${to.port}`;
  const lines = [`CONNECT ${authority} HTTP/1.1`, `Host: ${authority}`];
  if (proxy.username) lines.push(`Proxy-Authorization: ${loginOf(proxy)}`);
  const answer = await ask(socket, {
    send: Buffer.from(`${lines.join("\r\n")}\r\n\r\n`),
    isWhole: (bytes) => bytes.includes("\r\n\r\n"),
  });
  const status = Number(/^HTTP\/1\.[01] (\d{3})/.exec(answer.toString("latin1"))?.[1]);
  if (status >= 200 && status < 300) return;
  const fault = status >= 500 || status === 429 ? "unreachable" : "untrusted";
  throw new WireError(fault, status ? `the proxy answered ${status} to CONNECT` : "the proxy does not speak HTTP");
}

const SOCKS = { version: 5, anonymous: 0, password: 2, connect: 1, ipv4: 1, name: 3 };

/** RFC 1928, with RFC 1929's passwords. The proxy resolves the name, as it does for kubectl. */
async function socksTunnel(socket: Socket, { proxy, to }: Route): Promise<void> {
  const counted = (text: string) => [Buffer.byteLength(text), ...Buffer.from(text)];
  const askPair = (bytes: number[]) => ask(socket, { send: Buffer.from(bytes), isWhole: ({ length }) => length >= 2 });
  const methods = proxy.username ? [SOCKS.anonymous, SOCKS.password] : [SOCKS.anonymous];
  const [, method] = await askPair([SOCKS.version, methods.length, ...methods]);
  const login = [1, ...counted(unescape(proxy.username)), ...counted(unescape(proxy.password))];
  if (!methods.includes(method) || (method === SOCKS.password && (await askPair(login))[1] !== 0)) {
    throw new WireError("untrusted", "the SOCKS proxy refused the login");
  }
  const [, code] = await ask(socket, {
    send: Buffer.from([SOCKS.version, SOCKS.connect, 0, SOCKS.name, ...counted(to.host), to.port >> 8, to.port & 255]),
    isWhole: (bytes) => bytes.length >= 6 + (bytes[3] === SOCKS.ipv4 ? 4 : bytes[3] === SOCKS.name ? 1 + bytes[4] : 16),
  });
  if (code !== 0) throw new WireError("unreachable", `the SOCKS proxy could not connect (code ${code})`);
}

function ask(
  socket: Socket,
  { send, isWhole }: { send: Buffer; isWhole: (bytes: Buffer) => boolean },
): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    let bytes = Buffer.alloc(0);
    const onClose = () => reject(new WireError("unreachable", "the proxy closed the connection"));
    const onData = (chunk: Buffer) => {
      bytes = Buffer.concat([bytes, chunk]);
      if (!isWhole(bytes)) return;
      socket.off("data", onData).off("close", onClose);
      resolve(bytes);
    };
    socket.on("data", onData).once("close", onClose).write(send);
  });
}
