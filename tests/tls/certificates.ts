/** Certificates with chosen faults. */
import "reflect-metadata";
import * as x509 from "@peculiar/x509";
import { Buffer } from "node:buffer";
import { KeyObject, sign } from "node:crypto";

export { x509 };

const DAY = 24 * 60 * 60_000;
const P256 = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

/** Self-signed unless `by` is given. `days` is the span of its validity around today. */
export async function certificate(name, options = {}) {
  const { by, ca, hosts = ca ? [] : ["localhost", "127.0.0.1"], days = [-1, 1], algorithm = P256 } = options;
  const keys = await crypto.subtle.generateKey(algorithm, true, ["sign", "verify"]);
  const altNames = hosts.map((value) => ({ type: /^[\d.]+$|:/.test(value) ? "ip" : "dns", value }));
  const made = await x509.X509CertificateGenerator.create({
    subject: `CN=${name}`,
    issuer: `CN=${by?.name ?? name}`,
    notBefore: new Date(Date.now() + days[0] * DAY),
    notAfter: new Date(Date.now() + days[1] * DAY),
    publicKey: keys.publicKey,
    signingKey: (by?.keys ?? keys).privateKey,
    signingAlgorithm: by?.algorithm ?? algorithm,
    extensions: [
      ...ca ? [new x509.BasicConstraintsExtension(true, options.pathLength, true)] : [],
      ...hosts.length > 0 ? [new x509.SubjectAlternativeNameExtension(altNames)] : [],
      ...options.extensions ?? [],
    ],
  });
  const key = KeyObject.from(keys.privateKey).export({ type: "pkcs8", format: "pem" });
  return { name, keys, key, algorithm, der: Buffer.from(made.rawData) };
}

export const pem = ({ der }) => x509.PemConverter.encode(der, "CERTIFICATE") + "\n";

export function element(tag, ...parts) {
  const content = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const size = content.length;
  const length = size < 0x80 ? [size] : size < 0x100 ? [0x81, size] : [0x82, size >> 8, size & 0xff];
  return Buffer.concat([Buffer.from([tag, ...length]), content]);
}

/** The encoded members of a sequence. */
export function membersOf(der) {
  const header = (bytes) => bytes[1] < 0x80 ? 2 : bytes[1] - 0x80 + 2;
  const members = [];
  for (let rest = der.subarray(header(der)); rest.length > 0; rest = rest.subarray(members.at(-1).length)) {
    members.push(rest.subarray(0, header(rest) + (rest[1] < 0x80 ? rest[1] : rest.readUIntBE(2, header(rest) - 2))));
  }
  return members;
}

/** The certificate with its signed fields edited, and signed again with SHA-256. `by` is what `crypto.sign` takes. */
export function resigned(original, { by, edit, algorithm = membersOf(original.der)[1] }) {
  const edited = element(0x30, ...edit(membersOf(membersOf(original.der)[0]).with(2, algorithm)));
  return { ...original, der: element(0x30, edited, algorithm, element(3, [0], sign("sha256", edited, by))) };
}

export const version1 = (original, by) => resigned(original, { by: by.key, edit: (fields) => fields.slice(1, 7) });
