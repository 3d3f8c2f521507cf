import { InputError } from "../resource/errors.ts";
import type { ClientCertificate } from "./dial.ts";
import type { Endpoint } from "./endpoint.ts";
import { type Env, readPem, readSetting } from "./files.ts";
import type { Target } from "./target.ts";
import { basicAuthorization } from "./wire.ts";

export type Credential = { authorization?: string; certificate?: ClientCertificate; expiresAt?: number };

/** Gets a credential. `refused` says that the server has just turned the last one down. */
export type CredentialSource = (options: { refused: boolean }) => Promise<Credential>;

export type CredentialContext = {
  env: Env;
  endpoint: Endpoint;
  /** Whether a plugin may read the terminal. */
  interactive?: boolean;
  signal: AbortSignal;
  onWarning?: (text: string) => void;
};

/** A Pod's token file is replaced well before the token in it expires. */
const FILE_LIFETIME = 60_000;
/** How long to use a credential that came already expired by our clock, which may be wrong. */
const SKEW_GRACE = 10_000;

/** Keeps the current credential. However many requests need a new one, its source is asked once. */
export class Credentials {
  readonly #source: CredentialSource;
  #current?: Credential;
  #pending?: Promise<Credential>;
  #refused = false;

  constructor(source: CredentialSource) {
    this.#source = source;
  }

  /** The credential to use, if it is at hand. */
  get current(): Credential | undefined {
    return !this.#refused && Date.now() < (this.#current?.expiresAt ?? Infinity) ? this.#current : undefined;
  }

  obtain(): Promise<Credential> {
    const { current } = this;
    return current
      ? Promise.resolve(current)
      : this.#pending ??= this.#fetch().finally(() => this.#pending = undefined);
  }

  /** After a 401. Says whether there is now a different credential to try. */
  async renew(used: Credential): Promise<boolean> {
    if (used === this.#current) this.#refused = true;
    const next = await this.obtain();
    return next.authorization !== used.authorization || next.certificate?.cert !== used.certificate?.cert;
  }

  async #fetch(): Promise<Credential> {
    const credential = await this.#source({ refused: this.#refused });
    const expired = (credential.expiresAt ?? Infinity) <= Date.now();
    this.#refused = false;
    return this.#current = expired ? { ...credential, expiresAt: Date.now() + SKEW_GRACE } : credential;
  }
}

export function bearer(token: string): string {
  const trimmed = token.trim();
  if (/^[ -~]+$/.test(trimmed)) return `Bearer ${trimmed}`;
  throw new InputError("the token is empty, or holds a line break or a character that is not ASCII");
}

/** Checks the user's settings and reads its files. A plugin or an issuer is not asked until the first request. */
export async function credentialSource(target: Target, context: CredentialContext): Promise<CredentialSource> {
  // Like kubectl, never send a credential in the clear.
  if (context.endpoint.url.protocol === "http:") return () => Promise.resolve({});
  const { exec, "auth-provider": provider } = target.user;
  const stored = await storedCredential(target);
  if (exec && provider) throw new InputError("auth-provider cannot be provided in combination with exec");
  if (exec && !stored.authorization && !stored.certificate) {
    return (await import("./exec_plugin.ts")).execPlugin(target, context);
  }
  if (!provider || stored.authorization) return () => storedCredential(target);
  if (provider.name !== "oidc") {
    throw new InputError(`the auth-provider "${provider.name ?? ""}" is not supported`, {
      hint: "Kubernetes has removed it. Use your cloud's exec plugin, such as gke-gcloud-auth-plugin or kubelogin.",
    });
  }
  const oidc = (await import("./oidc.ts")).oidcProvider(target.user, context);
  return async (options) => ({ ...await oidc(options), certificate: stored.certificate });
}

async function storedCredential({ user }: Target): Promise<Credential> {
  const cert = await readPem("client-certificate", {
    path: user["client-certificate"],
    data: user["client-certificate-data"],
  });
  const key = await readPem("client-key", { path: user["client-key"], data: user["client-key-data"] });
  if (cert && !key) throw new InputError("client-key-data or client-key must be specified with a client certificate");
  // The file is the one that gets renewed, so it wins whenever it can be read.
  const token = !user.tokenFile ? user.token : await readSetting("tokenFile", user.tokenFile).catch((error) => {
    if (user.token) return user.token;
    throw error;
  });
  const hasToken = Boolean(user.token || user.tokenFile);
  if (hasToken && user.username) throw new InputError("more than one authentication method found: token, basicAuth");
  const basic = user.username ? basicAuthorization(user.username, user.password ?? "") : undefined;
  return {
    authorization: hasToken ? bearer(token!) : basic,
    certificate: cert && key ? { cert, key } : undefined,
    expiresAt: user.tokenFile ? Date.now() + FILE_LIFETIME : undefined,
  };
}
