import assert from "node:assert/strict";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { dirname } from "node:path";
import { createAuthority } from "../../scripts/sandbox/certificates.ts";
import { NAMESPACE } from "../../lib/kube/known_types.ts";
import { clusterTest } from "../support/cluster.ts";
import { kubeconfigWith, listen, open, whoAmI } from "./kube_helpers.ts";

const NO_AUTHORITY = { "certificate-authority-data": undefined };

async function reach(t, cluster, env = {}) {
  return (await whoAmI(await open(t, { env, kubeconfig: kubeconfigWith(t, { cluster }) }))).username;
}

/** Joins a proxy's client to the sandbox, whatever address it asked for. */
function relay(t, client, reply) {
  const upstream = net.connect(t.sandbox.ports.api, "127.0.0.1", () => {
    client.write(reply);
    client.pipe(upstream).pipe(client);
  });
  for (const socket of [client, upstream]) socket.on("error", () => {});
  t.defer(() => upstream.destroy());
}

clusterTest("the server's certificate is checked against the right authority and name", async (t) => {
  const file = t.write("authorities/ca.pem", t.sandbox.ca);
  const trusted = [
    [{ ...NO_AUTHORITY, "certificate-authority": "authorities/ca.pem" }],
    [{ ...NO_AUTHORITY, "insecure-skip-tls-verify": true }],
    [{ "tls-server-name": "kubernetes" }],
    [{ server: t.sandbox.server.replace("https://", "") }],
    [NO_AUTHORITY, { SSL_CERT_FILE: file }],
    [NO_AUTHORITY, { SSL_CERT_DIR: dirname(file), SSL_CERT_FILE: `${file}.absent` }],
  ];
  for (const [cluster, env] of trusted) assert.equal(await reach(t, cluster, env), "token-admin");
  const untrusted = [
    [NO_AUTHORITY],
    [{ "certificate-authority-data": btoa((await createAuthority("other")).cert) }, { SSL_CERT_FILE: file }],
    [{ "tls-server-name": "other.test" }],
    [{ "tls-server-name": "127.0.0.2" }],
  ];
  for (const [cluster, env] of untrusted) {
    await assert.rejects(reach(t, cluster, env), {
      name: "ConnectionError",
      message: /^Connecting to https:.*: TLS: /,
    });
  }
});

for (const scheme of ["http", "https"]) {
  clusterTest(`an ${scheme} proxy carries the connection, given by proxy-url or HTTPS_PROXY`, async (t) => {
    const asked = [];
    const server = scheme === "https" ? https.createServer(t.sandbox.serving) : http.createServer();
    server.on("connect", ({ url, headers }, client) => {
      if (headers["proxy-authorization"] !== `Basic ${btoa("me:p@ss")}`) return client.end("HTTP/1.1 407 No\r\n\r\n");
      asked.push(url);
      relay(t, client, "HTTP/1.1 200 OK\r\n\r\n");
    });
    const proxy = `${scheme}://me:p%40ss@127.0.0.1:${await listen(t, server)}`;
    const env = { SSL_CERT_FILE: t.write("ca.pem", t.sandbox.ca) };
    const remote = { "server": "https://cluster.test", "tls-server-name": "kubernetes" };
    assert.equal(await reach(t, { "proxy-url": proxy }, env), "token-admin");
    assert.equal(await reach(t, remote, { ...env, HTTPS_PROXY: proxy }), "token-admin");
    assert.deepEqual(asked, [new URL(t.sandbox.server).host, "cluster.test:443"]);
    await assert.rejects(reach(t, { "server": remote.server, "proxy-url": proxy }, env), /TLS: /);
    await assert.rejects(reach(t, { "proxy-url": proxy.replace("p%40ss", "hunter2") }, env), ({ message }) => {
      return /the proxy answered 407/.test(message) && !message.includes("hunter2");
    });
  });
}

clusterTest("a SOCKS proxy carries the connection", async (t) => {
  const heard = [];
  const server = net.createServer((client) => {
    client.on("data", function step(bytes) {
      if (heard.push(bytes.toString("latin1")) < 3) return client.write(Uint8Array.from(heard[1] ? [1, 0] : [5, 2]));
      relay(t, client.off("data", step), Uint8Array.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
    });
  });
  const proxy = `socks5://me:pw@127.0.0.1:${await listen(t, server)}`;
  assert.equal(await reach(t, { "server": "https://kubernetes", "proxy-url": proxy }), "token-admin");
  assert.deepEqual(heard, ["\x05\x02\x00\x02", "\x01\x02me\x02pw", "\x05\x01\x00\x03\x0akubernetes\x01\xbb"]);
});

clusterTest("a SOCKS proxy's refusal is told without the password", async (t) => {
  for (
    const [answers, words] of [
      [[[5, 255]], /refused the login$/],
      [[[5, 2], [1, 1]], /refused the login$/],
      [[[5, 0], [5, 5, 0, 1, 0, 0, 0, 0, 0, 0]], /could not connect .*ConnectionRefused/],
    ]
  ) {
    const server = net.createServer((client) => {
      const left = [...answers];
      client.on("error", () => {}).on("data", () => client.write(Uint8Array.from(left.shift())));
    });
    const proxy = `socks5://me:hunter2@127.0.0.1:${await listen(t, server)}`;
    const error = await reach(t, { "server": "https://kubernetes", "proxy-url": proxy }).catch((error) => error);
    assert.match(error.message, words);
    assert.doesNotMatch(Deno.inspect(error, { depth: 10 }), /hunter2/);
  }
});

clusterTest("a web page is not taken for an API server, and plain HTTP carries no credentials", async (t) => {
  const seen = [];
  const page = http.createServer(({ headers, url }, response) => {
    seen.push(headers.authorization);
    response.writeHead(url.endsWith("/absent") ? 404 : 200, { "content-type": "text/html" }).end("<h1>Log in</h1>");
  });
  const server = `http://127.0.0.1:${await listen(t, page)}`;
  const cluster = await open(t, { kubeconfig: kubeconfigWith(t, { cluster: { server } }) });
  await assert.rejects(
    cluster.list(NAMESPACE),
    /Expected an answer from a Kubernetes API server, but it sent text\/html/,
  );
  await assert.rejects(cluster.get(NAMESPACE, { name: "absent" }), { name: "ConnectionError" });
  assert.deepEqual(seen, [undefined, undefined]);
});

clusterTest("a cluster that was never reached is given up on, with the reason", async (t) => {
  const closed = net.createServer();
  const server = `https://127.0.0.1:${await listen(t, closed)}`;
  closed.close();
  await assert.rejects(reach(t, { server }), { message: `Connecting to ${server}: connection refused` });
});
