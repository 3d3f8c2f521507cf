import { connect, createServer, isIPv4, type Socket } from "node:net";

/** The loopback address for a CONNECT target such as `localhost:8443`, or undefined if it is anywhere else. */
export function loopbackTarget(authority: string): { host: string; port: number } | undefined {
  const [, name = "", port] = authority.match(/^(.+):(\d+)$/) ?? [];
  const host = name === "localhost" ? "127.0.0.1" : name;
  return isIPv4(host) && host.startsWith("127.") && Number(port) < 65_536 ? { host, port: Number(port) } : undefined;
}

/**
 * Serves the HTTP CONNECT proxy through which the API server dials. Real manifests name webhooks and APIs on other
 * hosts; those are refused here, before any name is looked up.
 */
export function serveEgressGuard(socketPath: string): void {
  createServer((client) => {
    let head = "";
    client.on("error", () => client.destroy()).on("data", function readHead(chunk) {
      head += chunk;
      if (!head.includes("\r\n\r\n")) return;
      client.off("data", readHead);
      tunnel(client, head.split(" ")[1] ?? "");
    });
  }).listen(socketPath);
}

function tunnel(client: Socket, authority: string): void {
  const target = loopbackTarget(authority);
  if (!target) return void client.end("HTTP/1.1 403 the sandbox dials only loopback addresses\r\n\r\n");
  const refuse = () => client.end("HTTP/1.1 502 connect: connection refused\r\n\r\n");
  const upstream = connect(target).once("error", refuse).once("connect", () => {
    upstream.off("error", refuse).on("error", () => client.destroy());
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client.pipe(upstream).pipe(client);
  });
  client.on("close", () => upstream.destroy());
}
