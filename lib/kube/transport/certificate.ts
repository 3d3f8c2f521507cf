import type { Buffer } from "node:buffer";
import { constants, createHash, verify, X509Certificate } from "node:crypto";

/** An X.509 certificate (RFC 5280), with the parts that `node:crypto` does not give alike on Deno and Node. */
export type Certificate = {
  x509: X509Certificate;
  isVersion3: boolean;
  /** The two names as they are encoded, which is how a chain's links are matched. */
  issuer: Buffer;
  subject: Buffer;
  /** The DNS names of its subjectAltName, in lower case. */
  hostNames: string[];
  maySignCertificates: boolean;
  mayServe: boolean;
  isSignedBy(issuer: Certificate): Promise<boolean>;
};

type Element = { tag: number; encoded: Buffer; content: Buffer; children: Element[] };

const TAG = { boolean: 1, integer: 2, bits: 3, octets: 4, oid: 6, sequence: 0x30, version: 0xa0, extensions: 0xa3 };
const [CONSTRUCTED, DNS_NAME, KEY_CERT_SIGN] = [0x20, 0x82, 0x04];
const OID = { standard: "551d", keyUsage: "551d0f", altName: "551d11", extendedKeyUsage: "551d25" };
const SERVER_PURPOSES = ["2b06010505070301", "551d2500"];
const MAX_DEPTH = 20;

const RSA_PSS = "2a864886f70d01010a";
/** The hash of each signature algorithm that Go accepts, by its OID. Ed25519 has none, and RSA-PSS names its own. */
const HASHES: Record<string, string | null> = {
  "2a864886f70d01010b": "sha256",
  "2a864886f70d01010c": "sha384",
  "2a864886f70d01010d": "sha512",
  "2a8648ce3d040302": "sha256",
  "2a8648ce3d040303": "sha384",
  "2a8648ce3d040304": "sha512",
  "2b6570": null,
  "608648016503040201": "sha256",
  "608648016503040202": "sha384",
  "608648016503040203": "sha512",
};

/**
 * Throws unless `der` is exactly one certificate in strict DER. Where Deno's TLS library cannot parse a certificate,
 * Deno does not make the server prove that it holds the key. So anybody could present a copy of the real certificate
 * with one byte appended, which lenient parsers still read, and whose signature still holds.
 */
export function readCertificate(der: Buffer): Certificate {
  const [whole] = shaped(elementsOf(der), [TAG.sequence]);
  const [signed, algorithm, signature] = shaped(whole.children, [TAG.sequence, TAG.sequence, TAG.bits]);
  const body = signed.children;
  const version = body[0]?.tag === TAG.version ? body.shift()!.content.toString("hex") : undefined;
  const list = body.at(-1)?.tag === TAG.extensions ? shaped(body.pop()!.children, [TAG.sequence])[0].children : [];
  const [, signedAlgorithm, issuer, , subject, key] = shaped(body, [TAG.integer, ...Array(5).fill(TAG.sequence)]);
  const [, keyBits] = shaped(key.children, [TAG.sequence, TAG.bits]);
  demand(signature.content[0] === 0 && keyBits.content[0] === 0 && algorithm.encoded.equals(signedAlgorithm.encoded));

  const extensions = new Map(list.flatMap(standardExtension));
  const usage = extensions.get(OID.keyUsage);
  const purposes = extensions.get(OID.extendedKeyUsage)?.children;
  const altNames = extensions.get(OID.altName)?.children ?? [];
  const x509 = new X509Certificate(der);
  // The constructor prefers any PEM text that it finds, and a field of the certificate could hold some.
  demand(!der.includes("-----BEGIN"));
  const isVersion3 = version === "020102";
  return {
    x509,
    isVersion3,
    issuer: issuer.content,
    subject: subject.content,
    hostNames: altNames.filter(({ tag }) => tag === DNS_NAME).map(({ content }) => content.toString().toLowerCase()),
    maySignCertificates: !isVersion3 || (x509.ca && (!usage || (usage.content[1] & KEY_CERT_SIGN) !== 0)),
    mayServe: purposes?.some(({ content }) => SERVER_PURPOSES.includes(content.toString("hex"))) ?? true,
    isSignedBy: async (parent) =>
      parent.subject.equals(issuer.content) && await holds(signature, { signed, algorithm, parent }),
  };
}

/** Deno's own `X509Certificate.verify` knows neither RSA-PSS nor P-521. */
async function holds(
  signature: Element,
  { signed, algorithm, parent }: { signed: Element; algorithm: Element; parent: Certificate },
): Promise<boolean> {
  try {
    const [id, parameters] = algorithm.children;
    const isPss = id.content.toString("hex") === RSA_PSS;
    const hash = HASHES[(isPss ? parameters.children[0].children[0].children[0] : id).content.toString("hex")];
    const padding = isPss && { padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: constants.RSA_PSS_SALTLEN_DIGEST };
    const [key, bytes] = [parent.x509.publicKey, signature.content.subarray(1)];
    if (hash === "sha256" && key.asymmetricKeyDetails?.namedCurve === "secp521r1") {
      // OpenSSL signs so by default, and Deno's `verify` rejects a hash that is this short for the curve.
      const { p521 } = await import("npm:@noble/curves@2.5.1/nist.js");
      const point = elementsOf(key.export({ type: "spki", format: "der" }))[0].children[1].content.subarray(1);
      const digest = createHash(hash).update(signed.encoded).digest();
      return p521.verify(bytes, digest, point, { format: "der", prehash: false, lowS: false });
    }
    return hash !== undefined && verify(hash, signed.encoded, { key, ...padding }, bytes);
  } catch {
    // The algorithm does not fit the key.
    return false;
  }
}

/** The ID and value of an extension that RFC 5280 defines. A private one may hold any bytes. */
function standardExtension({ tag, children }: Element): [string, Element][] {
  demand(tag === TAG.sequence);
  const [id, value] = shaped(children.filter(({ tag }, i) => i !== 1 || tag !== TAG.boolean), [TAG.oid, TAG.octets]);
  const name = id.content.toString("hex");
  if (!name.startsWith(OID.standard)) return [];
  const elements = elementsOf(value.content);
  demand(elements.length === 1);
  return [[name, elements[0]]];
}

/** Splits bytes into elements, at every depth. DER allows only the shortest way to write each length. */
function elementsOf(bytes: Buffer, depth = 0): Element[] {
  const elements: Element[] = [];
  while (bytes.length > 0) {
    const [tag, first] = bytes;
    const width = first < 0x80 ? 0 : first - 0x80;
    demand(depth < MAX_DEPTH && (tag & 0x1f) !== 0x1f && width <= 2 && bytes.length >= 2 + width);
    const length = width === 0 ? first : bytes.readUIntBE(2, width);
    const content = bytes.subarray(2 + width, 2 + width + length);
    demand(content.length === length && width === (length < 0x80 ? 0 : length < 0x100 ? 1 : 2));
    demand(tag !== TAG.boolean || ["00", "ff"].includes(content.toString("hex")));
    const encoded = bytes.subarray(0, 2 + width + length);
    elements.push({ tag, encoded, content, children: tag & CONSTRUCTED ? elementsOf(content, depth + 1) : [] });
    bytes = bytes.subarray(encoded.length);
  }
  return elements;
}

function shaped(elements: Element[], tags: number[]): Element[] {
  demand(elements.length === tags.length && elements.every(({ tag }, i) => tag === tags[i]));
  return elements;
}

function demand(condition: boolean): void {
  if (!condition) throw new Error("not a certificate in DER");
}
