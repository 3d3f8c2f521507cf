import { spawn } from "node:child_process";
import { InputError, KappError } from "../resource/errors.ts";
import { textField } from "../resource/fields.ts";
import { type Json, stringifyJson } from "../yaml/json.ts";
import { onAbort } from "./abort.ts";
import { bearer, type Credential, type CredentialContext, type CredentialSource } from "./credentials.ts";
import { type Env, errorCode, fileProblem } from "./files.ts";
import { jsonOrNothing } from "./status.ts";
import type { Target } from "./target.ts";

const API_VERSIONS = ["client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"];
const MODES = ["Never", "IfAvailable", "Always"];
/** Long enough for a login in a browser, and short enough that a pipeline does not hang for good. */
const UNATTENDED_LIMIT = 5 * 60_000;

/** Runs a client-go credential plugin. Its output is never quoted, and its standard error is the user's. */
export function execPlugin({ cluster, user }: Target, context: CredentialContext): CredentialSource {
  const { command, args = [], apiVersion = "", interactiveMode, ...exec } = user.exec!;
  if (!command) throw new InputError("exec plugin: command must be specified");
  if (!API_VERSIONS.includes(apiVersion)) {
    throw new InputError(`exec plugin: invalid apiVersion "${apiVersion}": use ${API_VERSIONS.join(" or ")}`);
  }
  if (interactiveMode && !MODES.includes(interactiveMode)) {
    throw new InputError(`exec plugin: invalid interactiveMode "${interactiveMode}": use ${MODES.join(", ")}`);
  }
  const interactive = interactiveMode !== "Never" && context.interactive === true;
  if (interactiveMode === "Always" && !interactive) {
    throw new InputError("exec plugin cannot support interactive mode: standard input is not an available terminal");
  }
  const spec = { interactive, cluster: exec.provideClusterInfo ? clusterInfo(cluster, context) : undefined };
  const env = {
    ...context.env,
    ...Object.fromEntries(exec.env?.map(({ name, value = "" }) => [name, value]) ?? []),
    KUBERNETES_EXEC_INFO: stringifyJson({ kind: "ExecCredential", apiVersion, spec }),
  };
  return async () => {
    try {
      const output = await run(command, { args, env, interactive, signal: context.signal });
      return credentialIn(jsonOrNothing(output), apiVersion);
    } catch (error) {
      const missing = errorCode(error) === "ENOENT";
      const problem = missing ? "not found" : `failed: ${fileProblem(error)}`;
      throw new KappError(`Getting credentials: exec: executable ${command} ${problem}`, {
        hint: missing ? exec.installHint?.trim() : undefined,
      });
    }
  };
}

function clusterInfo(cluster: Target["cluster"], { endpoint }: CredentialContext): Json {
  const { "certificate-authority": file, "certificate-authority-data": data, extensions, ...settings } = cluster;
  return {
    ...settings,
    "certificate-authority-data": file ? btoa(endpoint.authorities[0]) : data,
    "config": extensions?.find(({ name }) => name === "client.authentication.k8s.io/exec")?.extension,
  };
}

type RunOptions = { args: string[]; env: Env; interactive: boolean; signal: AbortSignal };

function run(command: string, { args, env, interactive, signal }: RunOptions): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = spawn(command, args, { env, stdio: [interactive ? "inherit" : "ignore", "pipe", "inherit"] });
    let output = "";
    const settle = (error?: unknown) => {
      clearTimeout(timer);
      withdraw();
      if (error) reject(error);
      else resolve(output);
    };
    const stop = (reason: string) => {
      child.kill();
      child.stdout.destroy();
      settle(new Error(reason));
    };
    const timer = interactive ? undefined : setTimeout(() => stop("no answer in 5m"), UNATTENDED_LIMIT);
    const withdraw = onAbort(signal, () => stop("interrupted"));
    child.on("error", settle);
    child.on("close", (code, killedBy) => settle(code !== 0 && new Error(killedBy ?? `exit code ${code}`)));
    child.stdout?.setEncoding("utf8").on("data", (text: string) => output += text);
  });
}

function credentialIn(output: Json | undefined, apiVersion: string): Credential {
  if (textField(output, "apiVersion") !== apiVersion) {
    throw new Error(`its output is not a JSON ExecCredential of ${apiVersion}`);
  }
  const [token, cert, key, expiry] = ["token", "clientCertificateData", "clientKeyData", "expirationTimestamp"]
    .map((name) => textField(output, "status", name));
  if (!cert !== !key || (!token && !cert)) throw new Error("it returned no token, and no certificate with its key");
  return {
    authorization: token ? bearer(token) : undefined,
    certificate: cert && key ? { cert, key } : undefined,
    expiresAt: Date.parse(expiry ?? "") || undefined,
  };
}
