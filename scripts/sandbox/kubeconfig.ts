import type { Credentials } from "./certificates.ts";

export type KubeconfigOptions = { server: string; ca: string; user: Credentials | { token: string } };

/** A kubeconfig with the cluster `local`, the user `admin` and the current context `local`. */
export function kubeconfigText({ server, ca, user }: KubeconfigOptions): string {
  const login = "token" in user
    ? `token: ${JSON.stringify(user.token)}`
    : `client-certificate-data: ${btoa(user.cert)}\n      client-key-data: ${btoa(user.key)}`;
  return `apiVersion: v1
kind: Config
current-context: local
clusters:
  - name: local
    cluster:
      server: ${server}
      certificate-authority-data: ${btoa(ca)}
users:
  - name: admin
    user:
      ${login}
contexts:
  - name: local
    context:
      cluster: local
      user: admin
`;
}

/** Writes a kubeconfig that only its owner can read, and returns its path. */
export function writeKubeconfig(path: string, options: KubeconfigOptions): string {
  Deno.writeTextFileSync(path, kubeconfigText(options), { mode: 0o600 });
  return path;
}
