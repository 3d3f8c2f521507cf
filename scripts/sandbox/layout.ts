/** What a sandbox keeps in its directory, through which its processes and its users find each other. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Credentials } from "./certificates.ts";
import { writeKubeconfig } from "./kubeconfig.ts";
import { SandboxError } from "./sandbox_error.ts";

export const SANDBOX_PROGRAMS = ["etcd", "kube-apiserver", "kube-controller-manager", "kubectl"] as const;
export const SETTINGS_FILE = "sandbox.json";
export const CONTROL_SOCKET = "control.sock";
export const EGRESS_SOCKET = "egress.sock";

export type SandboxSettings = {
  dir: string;
  /** The control plane's minor version, such as `1.29`. */
  kubernetes: string;
  /** The API server's URL. */
  server: string;
  /** The path of an administrator's kubeconfig, which logs in with a client certificate. */
  kubeconfig: string;
  /** The cluster's certificate authority, in PEM. */
  ca: string;
  /** An administrator's bearer token. */
  token: string;
  /** A server certificate for `127.0.0.1` and `localhost` that `ca` signed. It serves proxies and webhooks too. */
  serving: Credentials;
  programs: Record<typeof SANDBOX_PROGRAMS[number], string>;
  ports: { api: number; etcd: number; etcdPeer: number; kubelet: number };
};

/** Picks free ports and fills the directory with all that the control plane needs to start. */
export async function writeLayout(
  dir: string,
  { kubernetes, programs }: Pick<SandboxSettings, "kubernetes" | "programs">,
): Promise<SandboxSettings> {
  // The library is slow to load, and most users of this file only read the settings.
  const { createAuthority, createKey, issueCertificate } = await import("./certificates.ts");
  const authority = await createAuthority("sandbox-ca");
  const user = await issueCertificate(authority, { name: "admin", group: "system:masters" });
  const hosts = ["127.0.0.1", "localhost", "kubernetes"];
  const serving = await issueCertificate(authority, { name: "kube-apiserver", hosts });
  const [api, etcd, etcdPeer, kubelet] = freePorts(4);
  const ca = authority.cert;
  const server = `https://127.0.0.1:${api}`;
  const settings: SandboxSettings = {
    dir,
    kubernetes,
    server,
    kubeconfig: writeKubeconfig(join(dir, "kubeconfig"), { server, ca, user }),
    ca,
    token: "admin-token",
    serving,
    programs,
    ports: { api, etcd, etcdPeer, kubelet },
  };
  const files = {
    "ca.crt": ca,
    "ca.key": authority.key,
    "admin.crt": user.cert,
    "admin.key": user.key,
    "server.crt": settings.serving.cert,
    "server.key": settings.serving.key,
    "sa.key": createKey(),
    "tokens.csv": `${settings.token},token-admin,1,"system:masters"\n`,
    "egress.json": JSON.stringify(egressConfiguration()),
    [SETTINGS_FILE]: JSON.stringify(settings, null, 2),
  };
  for (const [name, text] of Object.entries(files)) Deno.writeTextFileSync(join(dir, name), text, { mode: 0o600 });
  return settings;
}

export function readSettings(dir: string): SandboxSettings {
  const path = join(dir, SETTINGS_FILE);
  if (!existsSync(path)) throw new SandboxError(`No sandbox runs in ${dir}. Start one with: deno task sandbox`);
  return JSON.parse(Deno.readTextFileSync(path));
}

/** Sends all that the API server dials (webhooks, aggregated APIs, kubelets) through the egress guard. */
function egressConfiguration(): object {
  const connection = { proxyProtocol: "HTTPConnect", transport: { uds: { udsName: EGRESS_SOCKET } } };
  return {
    apiVersion: "apiserver.k8s.io/v1beta1",
    kind: "EgressSelectorConfiguration",
    egressSelections: ["cluster", "controlplane"].map((name) => ({ name, connection })),
  };
}

/**
 * The ports lie below the range from which systems number outgoing connections, so that no client takes one before
 * its server has started, or while the API server restarts.
 */
function freePorts(count: number): number[] {
  const ports = new Set<number>();
  while (ports.size < count) {
    const port = 20_000 + Math.floor(Math.random() * 12_000);
    try {
      Deno.listen({ hostname: "127.0.0.1", port }).close();
      ports.add(port);
    } catch (error) {
      if (!(error instanceof Deno.errors.AddrInUse)) throw error;
    }
  }
  return [...ports];
}
