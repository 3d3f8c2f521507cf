import { BlockList, isIP } from "node:net";
import { InputError } from "../../base/errors.ts";
import type { Env } from "../config/files.ts";

export type Address = { host: string; port: number };

const DEFAULT_PORTS: Record<string, number> = { "http:": 80, "https:": 443, "socks5:": 1080, "socks5h:": 1080 };

export function addressOf(url: URL): Address {
  return { host: url.hostname.replace(/^\[|\]$/g, ""), port: Number(url.port) || DEFAULT_PORTS[url.protocol] };
}

/** The proxy for a server: `proxyUrl` if given, else what the proxy variables say under Go's rules. */
export function proxyFor(server: URL, { env, proxyUrl }: { env: Env; proxyUrl?: string }): URL | undefined {
  if (proxyUrl) return parseProxy("proxy-url", proxyUrl);
  const variable = (name: string) => env[name] || env[name.toLowerCase()];
  const name = server.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const proxy = variable(name);
  if (!proxy) return undefined;
  const address = addressOf(server);
  const direct = ["127.0.0.0/8", "::1", ...(variable("NO_PROXY") ?? "").split(",")];
  if (address.host === "localhost" || direct.some((rule) => covers(rule.trim().toLowerCase(), address))) {
    return undefined;
  }
  return parseProxy(name, proxy);
}

function parseProxy(setting: string, text: string): URL {
  const url = URL.parse(text.includes("://") ? text : `http://${text}`);
  if (url?.hostname && url.protocol in DEFAULT_PORTS) return url;
  // The value is not quoted, because it may hold a password.
  throw new InputError(`${setting} must be an http, https or socks5 URL`);
}

/** Whether one entry of `NO_PROXY` covers an address. */
function covers(rule: string, { host, port }: Address): boolean {
  if (rule === "*") return true;
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(rule) ?? [];
  if (network) return inSubnet(host, { network, bits: Number(bits) });
  const [, name, onlyPort] = /^\[(.+)\](?::(\d+))?$/.exec(rule) ?? /^([^:]+):(\d+)$/.exec(rule) ?? [rule, rule];
  if (!name || (onlyPort && Number(onlyPort) !== port)) return false;
  if (isIP(name) || isIP(host)) return inSubnet(host, { network: name });
  const suffix = name.replace(/^\*\./, ".");
  return suffix.startsWith(".") ? host.endsWith(suffix) : host === suffix || host.endsWith(`.${suffix}`);
}

function inSubnet(host: string, { network, bits }: { network: string; bits?: number }): boolean {
  const version = isIP(host);
  const [family, width] = version === 4 ? ["ipv4", 32] as const : ["ipv6", 128] as const;
  if (!version || version !== isIP(network) || (bits ?? 0) > width) return false;
  const subnet = new BlockList();
  subnet.addSubnet(network, bits ?? width, family);
  return subnet.check(host, family);
}
