/** Certificates for a throwaway cluster, so that the sandbox needs no `openssl` program. */
import "reflect-metadata";
import * as x509 from "@peculiar/x509";
import { createPrivateKey, createPublicKey, generateKeyPairSync } from "node:crypto";
import { isIP } from "node:net";

/** A certificate and its P-256 private key, both in PEM. */
export type Credentials = { cert: string; key: string };

export type Authority = Credentials & { name: string };

/** Kubernetes takes `name` as the user and `group` as a group. `hosts` are DNS names or IP addresses. */
export type Subject = { name: string; group?: string; hosts?: string[] };

const DAY = 24 * 60 * 60_000;
const P256 = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

/** Makes a P-256 private key in PEM. */
export function createKey(): string {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return privateKey.export({ type: "sec1", format: "pem" }).toString();
}

export async function createAuthority(name: string): Promise<Authority> {
  const key = createKey();
  const { digitalSignature, keyCertSign, cRLSign } = x509.KeyUsageFlags;
  const extensions = [
    new x509.BasicConstraintsExtension(true),
    new x509.KeyUsagesExtension(digitalSignature | keyCertSign | cRLSign),
  ];
  return { name, key, cert: await certificate({ name }, { key, issuer: { name, key }, extensions }) };
}

/** Issues a server certificate if the subject has hosts, and a client certificate otherwise. */
export async function issueCertificate(issuer: Authority, subject: Subject): Promise<Credentials> {
  const key = createKey();
  const names = subject.hosts?.map((value) => ({ type: isIP(value) ? "ip" as const : "dns" as const, value }));
  const extensions = [
    new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage[names ? "serverAuth" : "clientAuth"]]),
    ...names ? [new x509.SubjectAlternativeNameExtension(names)] : [],
  ];
  return { key, cert: await certificate(subject, { key, issuer, extensions }) };
}

async function certificate(
  subject: Subject,
  { key, issuer, extensions }: { key: string; issuer: { name: string; key: string }; extensions: x509.Extension[] },
): Promise<string> {
  const issuerKey = new Uint8Array(createPrivateKey(issuer.key).export({ type: "pkcs8", format: "der" }));
  const made = await x509.X509CertificateGenerator.create({
    subject: distinguishedName(subject),
    issuer: distinguishedName(issuer),
    notBefore: new Date(Date.now() - DAY),
    notAfter: new Date(Date.now() + 365 * DAY),
    publicKey: new Uint8Array(createPublicKey(key).export({ type: "spki", format: "der" })),
    signingKey: await crypto.subtle.importKey("pkcs8", issuerKey, P256, false, ["sign"]),
    signingAlgorithm: P256,
    extensions,
  });
  return `${made.toString("pem")}\n`;
}

/** An issuer's name must match the authority's own byte for byte, so both come from here. */
function distinguishedName({ name, group }: Subject): x509.Name {
  return new x509.Name([...group ? [{ O: [{ utf8String: group }] }] : [], { CN: [{ utf8String: name }] }]);
}
