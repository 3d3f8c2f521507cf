import { InputError } from "../../base/errors.ts";
import type { ClientCertificate } from "../transport/dial.ts";
import type { Endpoint } from "../transport/endpoint.ts";
import type { Env } from "../config/files.ts";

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
