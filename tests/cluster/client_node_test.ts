// The library's `connect` with a real `KubeConfig` of @kubernetes/client-node.
import assert from "node:assert/strict";
import http from "node:http";
import net from "node:net";
import { join, relative } from "node:path";
import * as kapp from "../../lib/mod.ts";
import { issueCertificate } from "../../scripts/sandbox/certificates.ts";
import { clusterTest } from "../support/cluster.ts";
import { KubeConfig } from "./client_node.ts";
import { kubeconfigWith, listen, open, whoAmI } from "./kube_helpers.ts";

const EXEC_API = "client.authentication.k8s.io/v1";

function fromOptions(t, { cluster = {}, user = { token: t.sandbox.token } } = {}) {
  const config = new KubeConfig();
  config.loadFromOptions({
    clusters: [{ name: "c", server: t.sandbox.server, caData: btoa(t.sandbox.ca), ...cluster }],
    users: [{ name: "u", ...user }],
    contexts: [{ name: "x", cluster: "c", user: "u", namespace: t.namespace }, { name: "y", cluster: "c", user: "u" }],
    currentContext: "x",
  });
  return config;
}

/** client-node reads the process's own variables. */
function loadedWith(variables, load) {
  const before = Object.keys(variables).map((name) => [name, Deno.env.get(name)]);
  const set = ([name, value]) => value === undefined ? Deno.env.delete(name) : Deno.env.set(name, value);
  const config = new KubeConfig();
  Object.entries(variables).forEach(set);
  try {
    load(config);
  } finally {
    before.forEach(set);
  }
  return config;
}

const username = async (t, clientNode) => (await whoAmI(await open(t, { clientNode }))).username;

clusterTest("a KubeConfig deploys to the context that was current when it connected", async (t) => {
  const kubeconfig = fromOptions(t);
  using cluster = await kapp.connect(kubeconfig);
  kubeconfig.setCurrentContext("y");
  await kapp.deploy(cluster, {
    app: "shop",
    objects: [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" } }],
  });
  assert.ok(await t.api.serves(`/api/v1/namespaces/${t.namespace}/configmaps/a`));

  using switched = await kapp.connect({ kubeconfig, env: { KUBECONFIG: join(t.dir, "absent") } });
  using named = await kapp.connect({ kubeconfig, context: "x" });
  assert.deepEqual([switched.namespace, named.namespace, kubeconfig.getCurrentContext()], [
    "default",
    t.namespace,
    "y",
  ]);
});

clusterTest("a KubeConfig logs in however it was loaded", async (t) => {
  const KUBECONFIG = kubeconfigWith(t, { user: { token: t.sandbox.token, as: "someone" } });
  assert.equal(await username(t, loadedWith({ KUBECONFIG }, (config) => config.loadFromDefault())), "someone");

  const authority = {
    name: "sandbox-ca",
    cert: t.sandbox.ca,
    key: Deno.readTextFileSync(join(t.sandbox.dir, "ca.key")),
  };
  const { cert, key } = await issueCertificate(authority, { name: "from-file" });
  for (const [name, text] of Object.entries({ cert, key, ca: t.sandbox.ca })) t.write(`pki/${name}`, text);
  const file = kubeconfigWith(t, {
    cluster: { "certificate-authority": "pki/ca" },
    user: { "client-certificate": "pki/cert", "client-key": "./pki/key" },
  });
  assert.equal(await username(t, loadedWith({}, (config) => config.loadFromFile(relative(".", file)))), "from-file");
  assert.equal(await username(t, fromOptions(t, { user: { certData: btoa(cert), keyData: btoa(key) } })), "from-file");

  const answer = t.write("answer", JSON.stringify({ apiVersion: EXEC_API, status: { token: t.sandbox.token } }));
  const exec = { apiVersion: EXEC_API, command: "cat", args: [answer], env: null };
  for (const user of [{ exec }, { authProvider: { name: "exec", config: { exec } } }]) {
    assert.equal(await username(t, fromOptions(t, { user })), "token-admin");
  }
});

clusterTest("a KubeConfig from loadFromCluster follows its token file", async (t) => {
  const mount = "var/run/secrets/kubernetes.io/serviceaccount";
  t.write(`${mount}/ca.crt`, t.sandbox.ca);
  t.write(`${mount}/namespace`, `${t.namespace}\n`);
  t.write(`${mount}/token`, "expired");
  const pod = { KUBERNETES_SERVICE_HOST: "127.0.0.1", KUBERNETES_SERVICE_PORT: String(t.sandbox.ports.api) };
  using cluster = await kapp.connect(loadedWith(pod, (config) => config.loadFromCluster(t.dir)));
  assert.equal(cluster.namespace, t.namespace);
  await assert.rejects(kapp.listApps(cluster, {}), { code: 401 });
  t.write(`${mount}/token`, t.sandbox.token);
  assert.deepEqual(await kapp.listApps(cluster, {}), []);
});

clusterTest("a KubeConfig's skipTLSVerify, tlsServerName and proxyUrl are obeyed", async (t) => {
  const reach = (cluster) => username(t, fromOptions(t, { cluster }));
  await assert.rejects(reach({ caData: undefined }), kapp.ConnectionError);
  await assert.rejects(reach({ tlsServerName: "another.test" }), kapp.ConnectionError);
  assert.equal(await reach({ tlsServerName: "localhost" }), "token-admin");
  assert.equal(await reach({ tlsServerName: "another.test", skipTLSVerify: true }), "token-admin");

  const tunnels = [];
  const proxy = http.createServer().on("connect", (request, client) => {
    tunnels.push(request.url);
    const server = net.connect(t.sandbox.ports.api, "127.0.0.1", () => {
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      client.pipe(server).pipe(client);
    });
    for (const socket of [client, server]) socket.on("error", () => {});
    t.defer(() => server.destroy());
  });
  assert.equal(await reach({ proxyUrl: `http://127.0.0.1:${await listen(t, proxy)}` }), "token-admin");
  assert.deepEqual(tunnels, [new URL(t.sandbox.server).host]);
});

clusterTest("a KubeConfig that kapp cannot follow is refused", async (t) => {
  const changed = (options, change) => {
    const config = fromOptions(t, options);
    change(config);
    return config;
  };
  const exec = { apiVersion: EXEC_API, command: "true" };
  const rows = [
    [new KubeConfig(), /has no current context/],
    [changed({}, (config) => config.setCurrentContext("")), /has no current context/],
    [changed({}, (config) => config.setCurrentContext("z")), /context "z" does not exist/],
    [fromOptions(t, { cluster: { name: "other" } }), /cluster "c" was not found/],
    [fromOptions(t, { cluster: { server: "http://cluster.invalid" } }), /needs skipTLSVerify/],
    [fromOptions(t, { user: { token: 7 } }), /token must be a string/],
    [fromOptions(t, { user: { authProvider: { name: "gcp" } } }), /"gcp" is not supported/],
    [changed({ user: {} }, (config) => config.addAuthenticator({ isAuthProvider: () => true })), /addAuthenticator/],
    [
      changed(
        { user: { exec } },
        (config) => config.setExecCredentialPluginPolicy({ credentialPluginPolicy: "DenyAll" }),
      ),
      /restricts credential plugins/,
    ],
    [{ clusters: [] }, /'kubeconfig' must be a non-empty string, or a KubeConfig/],
  ];
  for (const [kubeconfig, message] of rows) {
    await assert.rejects(kapp.connect({ kubeconfig, env: t.env }), { name: "InputError", message });
  }
});
