import { Buffer } from "node:buffer";
import { readFile, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { KappError, messageOf } from "../resource/errors.ts";
import { numberField, textField } from "../resource/fields.ts";
import { decodeText } from "../yaml/decode.ts";
import type { Json } from "../yaml/json.ts";
import { bearer, type CredentialContext, type CredentialSource } from "./credentials.ts";
import { endpointOf } from "./endpoint.ts";
import { exchange } from "./exchange.ts";
import { fileProblem } from "./files.ts";
import type { UserEntry } from "./kubeconfig_file.ts";
import { Pool } from "./pool.ts";
import { jsonOrNothing } from "./status.ts";
import { basicAuthorization, type WireRequest } from "./wire.ts";

type Settings = Record<string, string | undefined>;
type Tokens = { id: string; refresh: string };

/** A token is renewed this long before it expires, so that it does not expire on the way. */
const MARGIN = 10_000;

/**
 * The kubeconfig's `oidc` auth-provider. The one in `@kubernetes/client-node` would not serve: it sends no client
 * secret, takes a lifetime for an expiry time, and loses a refresh token that the issuer has rotated.
 */
export function oidcProvider(user: UserEntry, context: CredentialContext): CredentialSource {
  const settings: Settings = user["auth-provider"]?.config ?? {};
  let tokens: Tokens = { id: settings["id-token"] ?? "", refresh: settings["refresh-token"] ?? "" };
  return async ({ refused }) => {
    const expired = !tokens.id || (renewalTime(tokens.id) ?? Infinity) <= Date.now();
    if (expired || (refused && tokens.refresh)) {
      const old = tokens;
      tokens = await refresh(settings, { ...context, token: old.refresh }).catch((error) => {
        throw new KappError(`Refreshing the OIDC token: ${messageOf(error)}`, { hint: "Log in to the cluster again." });
      });
      if (user.file) {
        await save(user.file, { old, tokens }).catch((error) =>
          context.onWarning?.(`The refreshed OIDC tokens could not be saved in ${user.file}: ${fileProblem(error)}`)
        );
      }
    }
    return { authorization: bearer(tokens.id), expiresAt: renewalTime(tokens.id) };
  };
}

function renewalTime(jwt: string): number | undefined {
  const expiry = numberField(jsonOrNothing(Buffer.from(jwt.split(".")[1] ?? "", "base64url").toString()), "exp");
  return expiry === undefined ? undefined : expiry * 1000 - MARGIN;
}

async function refresh(settings: Settings, context: CredentialContext & { token: string }): Promise<Tokens> {
  const { "idp-issuer-url": issuer, "client-id": id, "client-secret": secret } = settings;
  if (!issuer || !id || !context.token) {
    throw new Error("there is no valid id-token, and getting one needs idp-issuer-url, client-id and refresh-token");
  }
  const ask = (url: string, request: Omit<WireRequest, "path">) => askIssuer(url, { request, settings, context });
  const wellKnown = `${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`;
  const tokenUrl = textField((await ask(wellKnown, { method: "GET", headers: {} })).body, "token_endpoint");
  if (!tokenUrl) throw new Error(`${wellKnown} names no token_endpoint`);
  const post = (fields: Record<string, string>, headers = {}) =>
    ask(tokenUrl, {
      method: "POST",
      headers: { "content-type": "application/x-www-form-urlencoded", ...headers },
      body: String(new URLSearchParams({ grant_type: "refresh_token", refresh_token: context.token, ...fields })),
    });
  // Issuers differ in where they want the client's name and secret, and kubectl tries both places too.
  const authorization = secret && basicAuthorization(encodeURIComponent(id), encodeURIComponent(secret));
  let answer = authorization ? await post({}, { authorization }) : undefined;
  if (answer?.status !== 200) answer = await post({ client_id: id, ...secret && { client_secret: secret } });
  const idToken = textField(answer.body, "id_token");
  if (idToken) return { id: idToken, refresh: textField(answer.body, "refresh_token") || context.token };
  throw new Error(`${tokenUrl} answered ${answer.status}: ${textField(answer.body, "error") ?? "no id_token"}`);
}

async function askIssuer(
  server: string,
  { request, settings, context }: {
    request: Omit<WireRequest, "path">;
    settings: Settings;
    context: CredentialContext;
  },
): Promise<{ status: number; body: Json | undefined }> {
  const endpoint = await endpointOf({
    server,
    "certificate-authority": settings["idp-certificate-authority"],
    "certificate-authority-data": settings["idp-certificate-authority-data"],
  }, context.env);
  const lifetime = new AbortController();
  try {
    const path = endpoint.url.pathname + endpoint.url.search;
    const headers = { accept: "application/json", ...request.headers };
    const options = { signals: [context.signal], patience: 30_000 };
    const { status, text } = await exchange(
      new Pool(endpoint, lifetime.signal),
      { ...request, path, headers },
      options,
    );
    return { status, body: jsonOrNothing(text) };
  } catch (error) {
    throw new Error(`${server}: ${messageOf(error)}`);
  } finally {
    lifetime.abort();
  }
}

/**
 * An issuer may accept each refresh token only once, so kubectl would be locked out unless the new one is saved. Only
 * the tokens' own text is replaced, which keeps the user's comments and layout.
 */
async function save(file: string, { old, tokens }: { old: Tokens; tokens: Tokens }): Promise<void> {
  const path = await realpath(file);
  const before = decodeText(await readFile(path));
  const after = before.replace(
    /\b(id|refresh)(-token["']?\s*:\s*)(["']?)([^\s"',}]+)\3/g,
    (whole, key: "id" | "refresh", separator, _quote, value) =>
      value === old[key] ? key + separator + JSON.stringify(tokens[key]) : whole,
  );
  if (!after.includes(tokens.refresh)) throw new Error("the old refresh-token is no longer there");
  const temporary = `${path}.${crypto.randomUUID()}`;
  try {
    await writeFile(temporary, after, { mode: (await stat(path)).mode & 0o777, flag: "wx" });
    await rename(temporary, path);
  } finally {
    await rm(temporary, { force: true });
  }
}
