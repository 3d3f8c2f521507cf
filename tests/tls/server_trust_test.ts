import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { constants } from "node:crypto";
import { connect } from "../../lib/kube/connect.ts";
import { NAMESPACE } from "../../lib/kube/known_types.ts";
import { kubeconfigWith } from "../cluster/kube_helpers.ts";
import { clusterTest } from "../support/cluster.ts";
import { ROOT } from "../support/paths.ts";
import { startProcess } from "../support/process.ts";
import { bareServer } from "./bare_server.ts";
import { certificate, element, membersOf, pem, resigned, version1, x509 } from "./certificates.ts";

const root = await certificate("kubernetes", { ca: true });
const namesake = await certificate("kubernetes", { ca: true });
const leaf = (options = {}) => certificate("localhost", { by: root, ...options });
const good = await leaf();
const strangersKey = namesake.key;

/** A leaf below an intermediate that has these options. */
async function below(options = {}, by = root) {
  const middle = await certificate("middle", { ca: true, by, ...options });
  return { chain: [await leaf({ by: middle }), middle], middle };
}

async function underOwnRoot(options) {
  const own = await certificate("own", { ca: true, ...options });
  return { chain: [await leaf({ by: own })], trust: [own] };
}

/** The real certificate, encoded in another way by somebody who lacks its key. */
const copied = (der) => ({ chain: [{ der, key: strangersKey }] });
const pinned = (own) => ({ chain: [own], trust: [own] });
const rsa = await underOwnRoot({
  algorithm: {
    name: "RSASSA-PKCS1-v1_5",
    modulusLength: 2048,
    publicExponent: Uint8Array.of(1, 0, 1),
    hash: "SHA-256",
  },
});
/** Signed with RSA-PSS, whose parameters are encoded as Go and OpenSSL encode them. */
const pss = resigned(rsa.chain[0], {
  by: { key: rsa.trust[0].key, padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: 32 },
  edit: (fields) => fields,
  algorithm: Buffer.from(
    "304106092a864886f70d01010a3034a00f300d06096086480165030402010500" +
      "a11c301a06092a864886f70d010108300d06096086480165030402010500a203020120",
    "hex",
  ),
});
const curve = (namedCurve, hash) => ({ algorithm: { name: "ECDSA", namedCurve, hash } });
const usage = (flags) => ({ extensions: [new x509.KeyUsagesExtension(flags, true)] });
const forClients = { extensions: [new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.clientAuth])] };
const onlyExampleTest = element(0x30, element(0xa0, element(0x30, element(0x82, "example.test"))));
const oldRoot = version1(root, root);
const twoDown = await below();
const short = await certificate("short", { ca: true, by: root, pathLength: 0 });
const tooDeep = await below({}, short);
const oldMiddle = await below({}, namesake);
const [body, algorithm, signature] = membersOf(good.der);

const accepted = {
  "a certificate of the trusted authority": { chain: [good] },
  "its address": { chain: [good], name: "127.0.0.1" },
  "an IPv6 address": { chain: [await leaf({ hosts: ["fd00::1"] })], name: "fd00:0::1" },
  "a wildcard, in any case": { chain: [await leaf({ hosts: ["*.Example.test"] })], name: "api.example.TEST" },
  "an intermediate": twoDown,
  "a chain with a stray certificate": { chain: [...twoDown.chain, namesake] },
  "an intermediate as the authority": { chain: twoDown.chain, trust: [twoDown.middle] },
  "the second of two authorities with one name": { chain: [good], trust: [namesake, root] },
  "an authority of version 1": { chain: [good, oldRoot], trust: [oldRoot] },
  "its own certificate as the authority": pinned(good),
  "its own self-signed certificate": pinned(await leaf({ by: undefined, ca: true, hosts: ["localhost"] })),
  "an RSA authority": rsa,
  "an RSA-PSS signature": { ...rsa, chain: [pss] },
  "a P-384 authority that signs with SHA-256": await underOwnRoot(curve("P-384", "SHA-256")),
  "a P-256 authority that signs with SHA-384": await underOwnRoot(curve("P-256", "SHA-384")),
  "a P-521 authority": await underOwnRoot(curve("P-521", "SHA-512")),
  "a P-521 authority that signs with SHA-256": await underOwnRoot(curve("P-521", "SHA-256")),
  "an Ed25519 authority": await underOwnRoot({ algorithm: { name: "Ed25519" } }),
};

const refused = {
  "a wrong signer of the right name": [{ chain: [await leaf({ by: namesake })] }, /unknown authority/],
  "a wrong signer that is sent along": [{ chain: [await leaf({ by: namesake }), namesake] }, /unknown authority/],
  "a wrong P-521 signer": [
    { ...await underOwnRoot(curve("P-521", "SHA-256")), trust: (await underOwnRoot(curve("P-521", "SHA-256"))).trust },
    /unknown authority/,
  ],
  "version 1 from a wrong signer": [{ chain: [version1(good, namesake)] }, /version before 3/],
  "version 1 from the right signer": [{ chain: [version1(good, root)] }, /version before 3/],
  "a forged intermediate of version 1": [
    { chain: [oldMiddle.chain[0], version1(oldMiddle.middle, namesake)] },
    /unknown authority/,
  ],
  "a leaf of version 1 used as an authority": [
    { chain: [twoDown.chain[0], version1(twoDown.middle, root)] },
    /unknown authority/,
  ],
  "a leaf used as an authority": [await below({ ca: false }), /not an authority/],
  "a trusted leaf used as an authority": [{ chain: [await leaf({ by: good })], trust: [good] }, /not an authority/],
  "an authority that may not sign": [await below(usage(x509.KeyUsageFlags.digitalSignature)), /not an authority/],
  "a missing intermediate": [{ chain: [twoDown.chain[0]] }, /unknown authority/],
  "an expired one": [{ chain: [await leaf({ days: [-2, -1] })] }, /expired at .*this machine's clock says/],
  "one from the future": [{ chain: [await leaf({ days: [1, 2] })] }, /not yet valid.*this machine's clock says/],
  "an expired intermediate": [await below({ days: [-2, -1] }), /authority expired/],
  "an expired authority": [await underOwnRoot({ days: [-2, -1] }), /authority expired/],
  "its own certificate, expired": [pinned(await leaf({ days: [-2, -1] })), /expired/],
  "a wrong name": [{ chain: [good], name: "other.test" }, /is for DNS:localhost.*not for other.test/],
  "a wrong address": [{ chain: [good], name: "127.0.0.2" }, /not for 127.0.0.2/],
  "a wildcard for two labels": [{ chain: [await leaf({ hosts: ["*.test"] })], name: "a.b.test" }, /not for a.b.test/],
  "no subjectAltName": [{ chain: [await leaf({ hosts: [], ...usage(1) })] }, /no subjectAltName/],
  "a client's certificate": [{ chain: [await leaf(forClients)] }, /not meant for a server/],
  "a name that its authority may not sign": [
    await below({ extensions: [new x509.Extension("2.5.29.30", true, onlyExampleTest)] }),
    /not acceptable/,
  ],
  "a path that is too long": [{ chain: [...tooDeep.chain, short] }, /not acceptable/],
  "a copy, without the key": [copied(good.der), /TLS: /],
  "a copy with bytes appended": [copied(Buffer.concat([good.der, Buffer.alloc(2)])), /TLS: /],
  "a copy with a padded length": [copied(Buffer.from([0x30, 0x83, 0, ...good.der.subarray(2)])), /TLS: /],
  "a copy with an extra member": [copied(element(0x30, body, algorithm, signature, element(5))), /TLS: /],
  "a copy as PEM": [copied(Buffer.from(pem(good))), /TLS: /],
  "a signed one with a stray field, without the key": [
    copied(resigned(good, { by: root.key, edit: (fields) => [...fields, element(5)] }).der),
    /TLS: /,
  ],
  "half a certificate": [{ chain: [{ ...good, der: good.der.subarray(0, 200) }] }, /TLS: /],
};

/** Whether kubectl and kapp each sent a request, and kapp's error. */
async function verdicts(t, { chain, trust = [root], name = "localhost" }) {
  using server = await bareServer({ chain: chain.map(({ der }) => der), key: chain[0].key });
  const cluster = {
    "server": `https://127.0.0.1:${server.port}`,
    "tls-server-name": name,
    "certificate-authority-data": btoa(trust.map(pem).join("")),
  };
  const kubeconfig = kubeconfigWith(t, { cluster });
  // A DELETE, because neither client repeats a write when the server hangs up.
  await t.kubectl(["--kubeconfig", kubeconfig, "delete", "--raw", "/none"]).catch(() => {});
  const kubectl = server.requests;
  const client = await connect({ env: {}, kubeconfig });
  const error = await client.delete(NAMESPACE, { name: "none" }).catch((error) => error).finally(client.close);
  return { sent: { kubectl: kubectl > 0, kapp: server.requests > kubectl }, message: error.message };
}

clusterTest("a server is trusted where kubectl trusts it", async (t) => {
  for (const [name, row] of Object.entries(accepted)) {
    await t.step(name, async () => {
      const { sent, message } = await verdicts(t, row);
      assert.deepEqual(sent, { kubectl: true, kapp: true }, `${JSON.stringify(sent)}: ${message}`);
    });
  }
});

clusterTest("a server that kubectl refuses gets no request", async (t) => {
  for (const [name, [row, reason]] of Object.entries(refused)) {
    await t.step(name, async () => {
      const { sent, message } = await verdicts(t, row);
      assert.deepEqual(sent, { kubectl: false, kapp: false });
      assert.match(message, reason);
    });
  }
});

clusterTest("a proxy, an OIDC issuer and a manifest's server are checked as a cluster is", async (t) => {
  const env = { SSL_CERT_FILE: t.write("root.pem", pem(root)) };
  const uses = {
    proxy: (url) => ["list", "--kubeconfig", kubeconfigWith(t, { cluster: { "proxy-url": url } })],
    issuer(url) {
      const config = { "idp-issuer-url": url, "client-id": "kapp", "refresh-token": "secret" };
      return ["list", "--kubeconfig", kubeconfigWith(t, { user: { "auth-provider": { name: "oidc", config } } })];
    },
    manifest: (url) => ["tools", "inspect", "-f", `${url}/app.yml`],
  };
  for (const [use, args] of Object.entries(uses)) {
    for (const shown of [good, version1(good, namesake)]) {
      using server = await bareServer({ chain: [shown.der], key: shown.key });
      const { code, stderr } = await t.kapp(args(`https://localhost:${server.port}`), { env });
      const expected = shown === good ? [1, true, false] : [1, false, true];
      assert.deepEqual([code, server.requests > 0, /version before 3/.test(stderr)], expected, `${use}: ${stderr}`);
    }
  }
});

clusterTest("a cluster that names no authority is reached under Deno's -ERN", async (t) => {
  const kubeconfig = kubeconfigWith(t, { cluster: { "certificate-authority-data": undefined } });
  const command = [Deno.execPath(), "run", "-ERN", "--quiet", `${ROOT}/main.ts`, "list", "--kubeconfig", kubeconfig];
  const list = (env) => startProcess(command, { cwd: t.dir, stdin: "", env: { ...t.env, ...env } }).result;
  assert.equal((await list({ SSL_CERT_FILE: t.write("ca.pem", t.sandbox.ca) })).code, 0);
  assert.match((await list({})).stderr, /unknown authority|no certificate authorities could be read/);
});
