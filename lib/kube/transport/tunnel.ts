import type { Buffer } from "node:buffer";
import type { Socket } from "node:net";
import { unescape } from "node:querystring";
import { messageOf } from "../../base/errors.ts";
import { type Address, addressOf } from "./proxy.ts";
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
  const answer = await ask(socket, `${lines.join("\r\n")}\r\n\r\n`);
  const status = Number(/^HTTP\/1\.[01] (\d{3})/.exec(answer)?.[1]);
  if (status >= 200 && status < 300) return;
  const fault = status >= 500 || status === 429 ? "unreachable" : "untrusted";
  throw new WireError(fault, status ? `the proxy answered ${status} to CONNECT` : "the proxy does not speak HTTP");
}

/** The library tells a refused login from other failures only by these words. */
const LOGIN_REFUSED = /authentication/i;

/** The proxy resolves the name, as it does for kubectl. */
async function socksTunnel(socket: Socket, { proxy, to }: Route): Promise<void> {
  // In a bundle, a CommonJS package has only its default export.
  const { SocksClient } = (await import("npm:socks@2.8.11")).default;
  try {
    await SocksClient.createConnection({
      command: "connect",
      existing_socket: socket,
      proxy: { type: 5, ...addressOf(proxy), userId: unescape(proxy.username), password: unescape(proxy.password) },
      destination: to,
    });
  } catch (error) {
    // The library's error holds the password, so only its message is passed on.
    const message = messageOf(error);
    throw LOGIN_REFUSED.test(message)
      ? new WireError("untrusted", "the SOCKS proxy refused the login")
      : new WireError("unreachable", `the SOCKS proxy could not connect (${message})`);
  }
}

/** Sends a request, and gives the answer up to the end of its headers. */
function ask(socket: Socket, request: string): Promise<string> {
  return new Promise((resolve, reject) => {
    let answer = "";
    const onClose = () => reject(new WireError("unreachable", "the proxy closed the connection"));
    const onData = (chunk: Buffer) => {
      answer += chunk.toString("latin1");
      if (!answer.includes("\r\n\r\n")) return;
      socket.off("data", onData).off("close", onClose);
      resolve(answer);
    };
    socket.on("data", onData).once("close", onClose).write(request);
  });
}
