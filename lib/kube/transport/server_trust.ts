import { Buffer } from "node:buffer";
import { isIP } from "node:net";
import type { TLSSocket } from "node:tls";
import { type Certificate, readCertificate } from "./certificate.ts";

/** Whom a server must prove to be. `authorities` are PEM texts, each with any number of certificates. */
export type Expectation = { host: string; authorities: readonly string[] };

export const PEM_CERTIFICATE = /-----BEGIN CERTIFICATE-----([^-]+)-----END CERTIFICATE-----/g;

const MAX_PRESENTED = 20;
const UNKNOWN_AUTHORITY = "the certificate is signed by an unknown authority";

/**
 * Why the server at the other end of a finished handshake must not be trusted, or `undefined` if it may be.
 *
 * The runtime's verdict alone will not do. For a certificate that its TLS library cannot parse, such as one of X.509
 * version 1, Deno compares names and checks no signature (denoland/deno#36248). So the signatures, dates and name are
 * checked here, by kubectl's rules. The runtime must still agree, since it also checks name constraints, path lengths
 * and the strength of algorithms.
 */
export async function reasonToDistrust(
  socket: TLSSocket,
  { host, authorities }: Expectation,
): Promise<string | undefined> {
  const [first, ...others] = presentedBy(socket);
  const [leaf] = readable(first ? [first] : []);
  if (!leaf) return "the certificate is damaged: it is not in the DER encoding of X.509";
  if (!leaf.isVersion3) return "the certificate is of an X.509 version before 3, which cannot name a host";
  const problem = dateProblem(leaf, "the certificate") ?? nameProblem(leaf, host);
  if (problem) return problem;
  if (!leaf.mayServe) return "the certificate is not meant for a server";

  const trusted = authorities.flatMap((text) => [...text.matchAll(PEM_CERTIFICATE)])
    .map(([, base64]) => Buffer.from(base64, "base64"));
  if (trusted.some((der) => der.equals(first))) return undefined;
  const intermediates = new Set(readable(others).filter(({ isVersion3 }) => isVersion3));
  return await chainProblem(leaf, { trusted, intermediates }) ??
    (socket.authorized ? undefined : `the certificate's chain is not acceptable (${socket.authorizationError})`);
}

/**
 * The server's own certificate comes first. Deno links all that were sent from `getPeerCertificate`, and Node from
 * `getPeerX509Certificate`. Only the first gives the leaf's bytes exactly as they came.
 */
function presentedBy(socket: TLSSocket): Buffer[] {
  type Link = { raw?: Buffer; issuerCertificate?: Link };
  const linked = (link: Link | undefined): Buffer[] => {
    const chain = new Set<Link>();
    for (; link?.raw && !chain.has(link) && chain.size < MAX_PRESENTED; link = link.issuerCertificate) chain.add(link);
    return [...chain].map(({ raw }) => Buffer.from(raw!));
  };
  const chain = linked(socket.getPeerCertificate(true));
  return chain.length === 0 ? [] : [...chain, ...linked(socket.getPeerX509Certificate()).slice(1)];
}

function readable(encoded: readonly Buffer[]): Certificate[] {
  return encoded.flatMap((der) => {
    try {
      return [readCertificate(der)];
    } catch {
      return [];
    }
  });
}

function dateProblem({ x509 }: Certificate, what: string): string | undefined {
  const [from, to, now] = [Date.parse(x509.validFrom), Date.parse(x509.validTo), Date.now()];
  if (from <= now && now <= to) return undefined;
  if (!Number.isFinite(from + to)) return `${what} is damaged: its dates cannot be read`;
  const time = (moment: number) => new Date(moment).toISOString().replace(/\.\d+/, "");
  const state = now < from ? `is not yet valid: it starts at ${time(from)}` : `expired at ${time(to)}`;
  return `${what} ${state}, and this machine's clock says ${time(now)}`;
}

/** Only the subjectAltName counts, never the common name. A wildcard stands for one whole label. */
function nameProblem({ x509, hostNames }: Certificate, host: string): string | undefined {
  const name = host.toLowerCase().replace(/\.$/, "");
  const named = isIP(host)
    ? x509.checkIP(host)
    : [name, name.replace(/^[^.]+/, "*")].some((n) => hostNames.includes(n));
  if (named) return undefined;
  return x509.subjectAltName
    ? `the certificate is for ${x509.subjectAltName}, not for ${host}`
    : `the certificate has no subjectAltName, so it does not name ${host}`;
}

/** Looks for a path of signatures up to a trusted authority. Each intermediate is followed once at most. */
async function chainProblem(
  child: Certificate,
  { trusted, intermediates }: { trusted: Buffer[]; intermediates: Set<Certificate> },
): Promise<string | undefined> {
  // A system trusts hundreds of authorities, so only those that hold the issuer's name are parsed.
  const roots = readable(trusted.filter((der) => der.includes(child.issuer)));
  let problem: string | undefined = UNKNOWN_AUTHORITY;
  for (const parent of [...roots, ...intermediates]) {
    const isRoot = roots.includes(parent);
    if (!await child.isSignedBy(parent) || !(isRoot || intermediates.delete(parent))) continue;
    problem = parent.maySignCertificates
      ? dateProblem(parent, "the certificate of its authority")
      : "the certificate is signed by one that is not an authority";
    if (!isRoot) problem ??= await chainProblem(parent, { trusted, intermediates });
    if (!problem) break;
  }
  return problem;
}
