import { InputError } from "../../base/errors.ts";
import { type Env, readPem } from "../config/files.ts";
import type { ClusterEntry } from "../config/kubeconfig_file.ts";
import { proxyFor } from "./proxy.ts";
import { systemAuthorities } from "./trust_store.ts";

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
