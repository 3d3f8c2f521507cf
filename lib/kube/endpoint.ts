import { readdir } from "node:fs/promises";
import { delimiter, join } from "node:path";
import tls from "node:tls";
import { InputError } from "../resource/errors.ts";
import { type Env, readOptional, readPem, readSetting } from "./files.ts";
import type { ClusterEntry } from "./kubeconfig_file.ts";
import { proxyFor } from "./proxy.ts";

/** How to reach a server, and how to know that it is the right one. */
export type Endpoint = {
  url: URL;
  /** The authorities to trust, as PEM. */
  authorities: string[];
  insecure?: boolean;
  serverName?: string;
  proxy?: { url: URL; authorities: string[] };
};

export async function endpointOf(cluster: ClusterEntry & { server: string }, env: Env): Promise<Endpoint> {
  const url = URL.parse(cluster.server.includes("://") ? cluster.server : `https://${cluster.server}`);
  if (!url || !["https:", "http:"].includes(url.protocol)) {
    throw new InputError("server must be an http or https URL, or a host:port pair");
  }
  const insecure = cluster["insecure-skip-tls-verify"];
  const authority = await readPem("certificate-authority", {
    path: cluster["certificate-authority"],
    data: cluster["certificate-authority-data"],
  });
  if (authority && insecure) {
    throw new InputError("specifying a root certificates file with the insecure flag is not allowed");
  }
  const system = (server: URL) => server.protocol === "https:" ? systemAuthorities(env) : [];
  const proxy = proxyFor(url, { env, proxyUrl: cluster["proxy-url"] });
  return {
    url,
    authorities: authority ? [authority] : insecure ? [] : await system(url),
    insecure,
    serverName: cluster["tls-server-name"] || undefined,
    proxy: proxy && { url: proxy, authorities: await system(proxy) },
  };
}

/** The operating system's authorities, the runtime's own, and those of `SSL_CERT_FILE` and `SSL_CERT_DIR`. */
async function systemAuthorities(env: Env): Promise<string[]> {
  const texts = env.SSL_CERT_FILE ? [await readSetting("SSL_CERT_FILE", env.SSL_CERT_FILE)] : [];
  for (const directory of env.SSL_CERT_DIR?.split(delimiter) ?? []) {
    for (const name of await readdir(directory).catch(() => [])) {
      texts.push(await readOptional(join(directory, name)) ?? "");
    }
  }
  const named = texts.flatMap((text) => text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []);
  // Node has had getCACertificates only since 22.15.
  return [...new Set([...named, ...tls.getCACertificates?.("system") ?? [], ...tls.rootCertificates])];
}
