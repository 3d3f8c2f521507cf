/** Just enough X.509 (RFC 5280) for a throwaway cluster, so that the sandbox needs no `openssl` program. */
import { Buffer } from "node:buffer";
import { createPublicKey, generateKeyPairSync, randomBytes, sign } from "node:crypto";

/** A certificate and its P-256 private key, both in PEM. */
export type Credentials = { cert: string; key: string };

export type Authority = Credentials & { name: string };

/** Kubernetes takes `name` as the user and `group` as a group. `hosts` are DNS names or IPv4 addresses. */
export type Subject = { name: string; group?: string; hosts?: string[] };

const DAY = 24 * 60 * 60_000;

const OID = {
  commonName: "550403",
  organization: "55040a",
  keyUsage: "551d0f",
  alternativeNames: "551d11",
  basicConstraints: "551d13",
  extendedKeyUsage: "551d25",
  serverAuth: "2b06010505070301",
  clientAuth: "2b06010505070302",
  ecdsaWithSha256: "2a8648ce3d040302",
};

/** Makes a P-256 private key in PEM. */
export function createKey(): string {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return privateKey.export({ type: "sec1", format: "pem" }).toString();
}

export function createAuthority(name: string): Authority {
  const key = createKey();
  const signsCertificates = element(0x03, Buffer.from([1, 0x86]));
  const extensions = [
    extension(OID.basicConstraints, sequence(element(0x01, Buffer.from([0xff])))),
    extension(OID.keyUsage, signsCertificates),
  ];
  return { name, key, cert: certificate({ name }, { key, issuer: { name, key }, extensions }) };
}

/** Issues a server certificate if the subject has hosts, and a client certificate otherwise. */
export function issueCertificate(issuer: Authority, subject: Subject): Credentials {
  const key = createKey();
  const extensions = [extension(OID.extendedKeyUsage, sequence(oid(subject.hosts ? OID.serverAuth : OID.clientAuth)))];
  if (subject.hosts) extensions.push(extension(OID.alternativeNames, sequence(...subject.hosts.map(alternativeName))));
  return { key, cert: certificate(subject, { key, issuer, extensions }) };
}

function certificate(
  subject: Subject,
  { key, issuer, extensions }: { key: string; issuer: { name: string; key: string }; extensions: Buffer[] },
): string {
  const algorithm = sequence(oid(OID.ecdsaWithSha256));
  const version3 = element(0xa0, element(0x02, Buffer.from([2])));
  const positiveSerial = element(0x02, Buffer.from([1]), randomBytes(12));
  const body = sequence(
    version3,
    positiveSerial,
    algorithm,
    distinguishedName(issuer),
    sequence(time(Date.now() - DAY), time(Date.now() + 365 * DAY)),
    distinguishedName(subject),
    createPublicKey(key).export({ type: "spki", format: "der" }),
    element(0xa3, sequence(...extensions)),
  );
  const signed = sequence(body, algorithm, element(0x03, Buffer.from([0]), sign("sha256", body, issuer.key)));
  const lines = signed.toString("base64").match(/.{1,64}/g)!;
  return ["-----BEGIN CERTIFICATE-----", ...lines, "-----END CERTIFICATE-----", ""].join("\n");
}

function distinguishedName({ name, group }: Subject): Buffer {
  const part = (type: string, text: string) => element(0x31, sequence(oid(type), element(0x0c, Buffer.from(text))));
  return sequence(...group ? [part(OID.organization, group)] : [], part(OID.commonName, name));
}

function alternativeName(host: string): Buffer {
  const isAddress = /^[\d.]+$/.test(host);
  return isAddress ? element(0x87, Buffer.from(host.split(".").map(Number))) : element(0x82, Buffer.from(host));
}

const sequence = (...parts: Uint8Array[]) => element(0x30, ...parts);
const oid = (hex: string) => element(0x06, Buffer.from(hex, "hex"));
const extension = (type: string, value: Buffer) => sequence(oid(type), element(0x04, value));
const time = (ms: number) => element(0x17, Buffer.from(new Date(ms).toISOString().replace(/^..|[-:T]|\.\d+/g, "")));

/** One DER element of up to 64 KiB. */
function element(tag: number, ...parts: Uint8Array[]): Buffer {
  const content = Buffer.concat(parts);
  const size = content.length;
  const length = size < 0x80 ? [size] : size < 0x100 ? [0x81, size] : [0x82, size >> 8, size & 0xff];
  return Buffer.concat([Buffer.from([tag, ...length]), content]);
}
