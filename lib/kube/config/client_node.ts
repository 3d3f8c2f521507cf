// Reads a `KubeConfig` of `@kubernetes/client-node` by its shape, so that the package is never loaded or needed.
import { InputError } from "../../base/errors.ts";
import type { Json } from "../../base/json.ts";
import { type Kubeconfig, kubeconfigOf } from "./kubeconfig_file.ts";

/** A `KubeConfig` of `@kubernetes/client-node`, described by the methods that kapp calls. */
export type KubeConfigLike = {
  getCurrentContext(): string;
  getContexts(): readonly { name: string }[];
  getContextObject(name: string): { cluster: string; user: string; namespace?: string } | null;
  getCluster(name: string): object | null;
  getUser(name: string): object | null;
};

type Cluster =
  & { [field in "server" | "caFile" | "caData" | "tlsServerName" | "proxyUrl"]?: string }
  & { skipTLSVerify?: boolean };

type User =
  & { [field in "certFile" | "certData" | "keyFile" | "keyData"]?: string }
  & { [field in "token" | "username" | "password" | "impersonateUser"]?: string }
  & { exec?: Json; authProvider?: { name?: string; config?: Record<string, string> } };

/** Private parts of a `KubeConfig` that decide how it logs in. */
type LoginRules = {
  execAuth?: { policy?: { credentialPluginPolicy?: string } };
  custom_authenticators?: { isAuthProvider(user: User): boolean }[];
};

const METHODS = ["getCurrentContext", "getContexts", "getContextObject", "getCluster", "getUser"] as const;

export function isClientNodeConfig(value: unknown): value is KubeConfigLike {
  return METHODS.every((method) => typeof (value as KubeConfigLike | undefined)?.[method] === "function");
}

/** One context as it is now, by default the current one. Relative paths start at the working directory. */
export function fromClientNode(source: KubeConfigLike, chosen: string | undefined): Kubeconfig {
  const name = chosen || source.getCurrentContext();
  if (!name) {
    const names = source.getContexts()?.map((context) => context.name).join(", ");
    throw new InputError("the KubeConfig has no current context", {
      hint: names ? `Call setCurrentContext() with one of: ${names}` : "Load it first, as with loadFromDefault().",
    });
  }
  const context = source.getContextObject(name);
  const cluster: Cluster | null = context && source.getCluster(context.cluster);
  const user: User | null = context && source.getUser(context.user);
  const config = kubeconfigOf({
    "current-context": name,
    // loadFromCluster keeps the line break that may end the namespace's file.
    "contexts": context && [{ name, context: { ...context, namespace: context.namespace?.trim() } }],
    "clusters": cluster && [{ name: context!.cluster, cluster: clusterEntry(cluster) }],
    "users": user && [{ name: context!.user, user: userEntry(user, source as LoginRules) }],
  }, { directory: "." });
  // Both clients keep refreshed OIDC tokens in these settings. Sharing them stops one from spending the other's.
  const provider = config.users.get(context?.user ?? "")?.["auth-provider"];
  if (provider) provider.config = user!.authProvider!.config;
  return config;
}

/**
 * Where kubectl refuses two settings together, client-node picks one: `caFile` over `caData`, and `skipTLSVerify` over
 * both.
 */
function clusterEntry({ server, caFile, caData, skipTLSVerify, tlsServerName, proxyUrl }: Cluster): Json {
  if (String(server).startsWith("http:") && !skipTLSVerify) {
    throw new InputError("the KubeConfig's server is an http URL, which needs skipTLSVerify", {
      hint: "loadFromDefault() gives http://localhost:8080 when it finds no kubeconfig.",
    });
  }
  return {
    "server": server,
    "insecure-skip-tls-verify": skipTLSVerify,
    "tls-server-name": tlsServerName,
    "proxy-url": proxyUrl,
    ...!skipTLSVerify && fileOrData("certificate-authority", caFile, caData),
  };
}

function userEntry(user: User, rules: LoginRules): Json {
  return {
    as: user.impersonateUser,
    ...fileOrData("client-certificate", user.certFile, user.certData),
    ...fileOrData("client-key", user.keyFile, user.keyData),
    ...login(user, rules),
  };
}

/** The one way of logging in that client-node would take. */
function login(user: User, { execAuth, custom_authenticators }: LoginRules): Record<string, Json | undefined> {
  const { token, authProvider, username, password } = user;
  if (token) return { token };
  const exec = user.exec ?? authProvider?.config?.exec;
  if (exec) {
    if ((execAuth?.policy?.credentialPluginPolicy || "AllowAll") === "AllowAll") return { exec };
    throw new InputError("the KubeConfig restricts credential plugins by a policy, which kapp cannot apply", {
      hint: "Pass a KubeConfig that has no policy, or the kubeconfig's path.",
    });
  }
  if (authProvider?.config?.tokenFile) return { tokenFile: authProvider.config.tokenFile };
  if (authProvider?.name !== "oidc" && custom_authenticators?.some((custom) => custom.isAuthProvider(user))) {
    throw new InputError("the KubeConfig's user logs in through addAuthenticator(), which kapp cannot use", {
      hint: "Give the user a token, a certificate or an exec plugin.",
    });
  }
  return authProvider ? { "auth-provider": authProvider } : { username, password };
}

function fileOrData(name: string, file?: string, data?: string): Record<string, string | undefined> {
  return file ? { [name]: file } : { [`${name}-data`]: data };
}
