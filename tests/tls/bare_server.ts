/**
 * The least of a TLS 1.3 server (RFC 8446). Real servers check their own certificate before they send it, so only this
 * one can show what a client does with a damaged certificate, or with one whose key the server does not hold.
 */
import { Buffer } from "node:buffer";
import * as crypto from "node:crypto";
import { once } from "node:events";
import net from "node:net";

const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const sha256 = (data) => crypto.createHash("sha256").update(data).digest();
const hmac = (key, data) => crypto.createHmac("sha256", key).update(data).digest();

/** Content behind its length, which takes `width` bytes. */
function sized(width, ...parts) {
  const [length, content] = [Buffer.alloc(width), bytes(...parts)];
  length.writeUIntBE(content.length, 0, width);
  return bytes(length, content);
}

const message = (type, ...parts) => bytes([type], sized(3, ...parts));
const record = (type, content) => bytes([type, 3, 3], sized(2, content));

function expand(secret, label, { context = [], length = 32 } = {}) {
  return hmac(secret, bytes([0, length], sized(1, `tls13 ${label}`), sized(1, context), [1])).subarray(0, length);
}

function answer(hello, { chain, key }) {
  const own = crypto.generateKeyPairSync("x25519");
  const share = hello.indexOf(bytes([0, 0x1d, 0, 32])) + 4;
  const x = hello.subarray(share, share + 32).toString("base64url");
  const publicKey = crypto.createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "X25519", x } });
  const ownShare = Buffer.from(own.publicKey.export({ format: "jwk" }).x, "base64url");
  const extensions = sized(2, [0, 43, 0, 2, 3, 4], [0, 51], sized(2, [0, 0x1d], sized(2, ownShare)));
  const sessionId = hello.subarray(38, 39 + hello[38]);
  const serverHello = message(2, [3, 3], crypto.randomBytes(32), sessionId, [0x13, 1, 0], extensions);

  const salt = expand(hmac(Buffer.alloc(32), Buffer.alloc(32)), "derived", { context: sha256("") });
  const shared = hmac(salt, crypto.diffieHellman({ privateKey: own.privateKey, publicKey }));
  const secret = expand(shared, "s hs traffic", { context: sha256(bytes(hello, serverHello)) });
  const flight = [message(8, [0, 0]), message(11, [0], sized(3, ...chain.map((der) => bytes(sized(3, der), [0, 0]))))];
  const transcript = () => sha256(bytes(hello, serverHello, ...flight));
  const signed = bytes(" ".repeat(64), "TLS 1.3, server CertificateVerify\0", transcript());
  flight.push(message(15, [4, 3], sized(2, crypto.sign("sha256", signed, key))));
  flight.push(message(20, hmac(expand(secret, "finished"), transcript())));

  const plain = bytes(...flight, [22]);
  const [cipherKey, iv] = [expand(secret, "key", { length: 16 }), expand(secret, "iv", { length: 12 })];
  const cipher = crypto.createCipheriv("aes-128-gcm", cipherKey, iv);
  cipher.setAAD(record(23, Buffer.alloc(plain.length + 16)).subarray(0, 5));
  return bytes(record(22, serverHello), record(23, bytes(cipher.update(plain), cipher.final(), cipher.getAuthTag())));
}

/** Encrypted, a client's Finished takes 53 bytes and an alert 19. Any longer record is a request. */
const FINISHED_SIZE = 53;

/** Presents `chain` (DER) on loopback, signs with the P-256 `key`, and hangs up on the first request. */
export async function bareServer(credentials) {
  const state = { requests: 0 };
  const server = net.createServer((socket) => {
    let pending = Buffer.alloc(0);
    socket.on("error", () => {}).on("data", (chunk) => {
      pending = bytes(pending, chunk);
      while (pending.length >= 5 && pending.length >= 5 + pending.readUInt16BE(3)) {
        const [type, content] = [pending[0], pending.subarray(5, 5 + pending.readUInt16BE(3))];
        pending = pending.subarray(5 + content.length);
        if (type === 22) socket.write(answer(content, credentials));
        if (type === 23 && content.length > FINISHED_SIZE) {
          state.requests++;
          socket.destroy();
        }
      }
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(state, { port: server.address().port, [Symbol.dispose]: () => void server.close() });
}
