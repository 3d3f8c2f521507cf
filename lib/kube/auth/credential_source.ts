import { InputError } from "../../base/errors.ts";
import { bearer, type Credential, type CredentialContext, type CredentialSource } from "./credentials.ts";
import { readPem, readSetting } from "../config/files.ts";
import type { Access } from "../config/context.ts";
import { basicAuthorization } from "../transport/wire.ts";

/** A Pod's token file is replaced well before the token in it expires. */
const FILE_LIFETIME = 60_000;

/** Checks the user's settings and reads its files. A plugin or an issuer is not asked until the first request. */
export async function credentialSource(access: Access, context: CredentialContext): Promise<CredentialSource> {
  // Like kubectl, never send a credential in the clear.
  if (context.endpoint.url.protocol === "http:") return () => Promise.resolve({});
  const { exec, "auth-provider": provider } = access.user;
  const stored = await storedCredential(access);
  if (exec && provider) throw new InputError("auth-provider cannot be provided in combination with exec");
  if (exec && !stored.authorization && !stored.certificate) {
    return (await import("./exec_plugin.ts")).execPlugin(access, context);
  }
  if (!provider || stored.authorization) return () => storedCredential(access);
  if (provider.name !== "oidc") {
    throw new InputError(`the auth-provider "${provider.name ?? ""}" is not supported`, {
      hint: "Kubernetes has removed it. Use your cloud's exec plugin, such as gke-gcloud-auth-plugin or kubelogin.",
    });
  }
  const oidc = (await import("./oidc.ts")).oidcProvider(access.user, context);
  return async (options) => ({ ...await oidc(options), certificate: stored.certificate });
}

async function storedCredential({ user }: Access): Promise<Credential> {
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
