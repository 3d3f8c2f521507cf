import { readdir } from "node:fs/promises";
import { delimiter, join } from "node:path";
import tls from "node:tls";
import { InputError } from "../../base/errors.ts";
import { type Env, readOptional } from "../config/files.ts";
import { isPermitted } from "../config/process_access.ts";
import { PEM_CERTIFICATE } from "./server_trust.ts";

/** Where Debian, Red Hat, SUSE, and Alpine and macOS keep their authorities. */
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

/**
 * The authorities for a server that names none, as PEM: the system's, the runtime's, and those that the environment
 * adds. As for kubectl, a file that cannot be read adds nothing.
 */
export async function systemAuthorities(env: Env): Promise<string[]> {
  const files = [env.SSL_CERT_FILE, env.DENO_CERT, env.NODE_EXTRA_CA_CERTS];
  for (const directory of env.SSL_CERT_DIR?.split(delimiter) ?? []) {
    for (const name of await readdir(directory).catch(() => [])) files.push(join(directory, name));
  }
  const known = runtimeAuthorities();
  if (known.length === 0) files.push(...SYSTEM_BUNDLES);
  const texts = await Promise.all(files.map((file) => file && readOptional(file)));
  const all = new Set([...texts.flatMap((text) => text?.match(PEM_CERTIFICATE) ?? []), ...known]);
  if (all.size > 0) return [...all];
  throw new InputError("no certificate authorities could be read on this machine", {
    hint: "Set SSL_CERT_FILE, or let Deno read the system's with --allow-sys=ca.",
  });
}

/** Deno gives these only under `--allow-sys=ca`. Node has had the function only since 22.15. */
function runtimeAuthorities(): string[] {
  if (!isPermitted({ name: "sys", kind: "ca" })) return [];
  return [...tls.getCACertificates?.("system") ?? [], ...tls.rootCertificates];
}
