import assert from "node:assert/strict";
import https from "node:https";
import { delimiter, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { issueCertificate } from "../../scripts/sandbox/certificates.ts";
import { loadKubeconfig } from "../../lib/kube/kubeconfig.ts";
import { clusterTest } from "../support/cluster.ts";
import { kubeconfigWith, listen, open, whoAmI } from "./kube_helpers.ts";

const EXEC_API = "client.authentication.k8s.io/v1";

const username = async (cluster) => (await whoAmI(cluster)).username;
const manyAtOnce = async (
  cluster,
) => [...new Set(await Promise.all(Array.from({ length: 30 }, () => username(cluster))))];

function certificateFor(t, name) {
  const key = Deno.readTextFileSync(join(t.sandbox.dir, "ca.key"));
  return issueCertificate({ name: "sandbox-ca", cert: t.sandbox.ca, key }, { name });
}

/** A plugin that gives each status in turn, and notes what it was told. */
function plugin(t, statuses) {
  statuses.forEach((status, i) => t.write(`answer${i + 1}`, JSON.stringify({ apiVersion: EXEC_API, status })));
  const script =
    '#!/bin/sh\ncd "$1"\nprintf "%s\\n" "$KUBERNETES_EXEC_INFO" >> "$LOG"\ncat answer$(($(wc -l < "$LOG")))\n';
  Deno.chmodSync(t.write("plugin", script), 0o755);
  const env = [{ name: "LOG", value: "runs" }];
  return {
    user: { exec: { apiVersion: EXEC_API, command: "./plugin", args: [t.dir], env, provideClusterInfo: true } },
    runs: () => Deno.readTextFileSync(join(t.dir, "runs")).trim().split("\n").map((line) => JSON.parse(line)),
  };
}

clusterTest("files merge as they do for kubectl", async (t) => {
  const files = {
    "a/config": `contexts: [{name: x, context: {cluster: c, user: u}}]
users: [{name: u, user: {tokenFile: token}}, {name: e, user: {exec: {command: ./bin/login}}}]`,
    "empty": "",
    "b/config": `current-context: x
clusters: [{name: c, cluster: {server: "https://b.test", certificate-authority: ../ca.pem}}]
contexts: [{name: x, context: {cluster: d, namespace: lost}}, {name: z, context: {cluster: d, namespace: kept}}]`,
    "c/config": `current-context: z
clusters: [{name: c, cluster: {tls-server-name: lost}}, {name: d, cluster: {server: "https://c.test"}}]
users: [{name: u, user: {as: lost}}, {name: v, user: {exec: {command: on-the-path}}}]`,
  };
  const paths = Object.entries(files).map(([name, content]) => t.write(name, content));
  for (const order of [paths, paths.toReversed()]) {
    const env = { KUBECONFIG: [join(t.dir, "absent"), "", ...order].join(delimiter) };
    const theirs = JSON.parse(await t.kubectl(["config", "view", "--raw", "-o", "json"], { env }));
    const ours = await loadKubeconfig({ env });
    assert.equal(ours.currentContext, theirs["current-context"]);
    // kubectl shows paths as they were written, and fields that were not.
    const shown = (key, value) => {
      const written = { "tokenFile": "token", "certificate-authority": "../ca.pem", "command": "./bin/login" }[key];
      if (written && value === written) return resolve(t.dir, "a", value);
      return ["file", "provideClusterInfo", "interactiveMode"].includes(key) ? undefined : value || undefined;
    };
    for (const entry of ["cluster", "user", "context"]) {
      const expected = Object.fromEntries(theirs[`${entry}s`].map((item) => [item.name, item[entry]]));
      const [a, b] = [Object.fromEntries(ours[`${entry}s`]), expected].map((map) =>
        JSON.parse(JSON.stringify(map, shown))
      );
      assert.deepEqual(a, b);
    }
  }
});

clusterTest("certificate files, token files and a Pod's account log in, and a wrong token does not", async (t) => {
  const as = async (user) => await open(t, { kubeconfig: kubeconfigWith(t, { user }) });
  const { cert, key } = certificateFor(t, "from-file");
  assert.equal(
    await username(await as({ "client-certificate": t.write("c", cert), "client-key": t.write("k", key) })),
    "from-file",
  );
  const mismatched = await as({
    "client-certificate-data": btoa(cert),
    "client-key-data": btoa(t.sandbox.serving.key),
  });
  await assert.rejects(username(mismatched), /do not belong together/);
  await assert.rejects(username(await as({ token: "wrong" })), { code: 401, message: "Unauthorized" });

  t.write("token", "expired");
  t.write("ca.crt", t.sandbox.ca);
  const env = { KUBERNETES_SERVICE_HOST: "127.0.0.1", KUBERNETES_SERVICE_PORT: String(t.sandbox.ports.api) };
  const inPod = await open(t, { env, serviceAccountDir: t.dir });
  await assert.rejects(username(inPod), { code: 401 });
  t.write("token", `${t.sandbox.token}\r\n`);
  assert.deepEqual(await manyAtOnce(inPod), ["token-admin"]);
});

clusterTest("impersonation comes from the kubeconfig, and the flags win", async (t) => {
  const user = {
    "token": t.sandbox.token,
    "as": "a",
    "as-uid": "7",
    "as-groups": ["g"],
    "as-user-extra": { "x.test/y": ["1", "2"] },
  };
  const kubeconfig = kubeconfigWith(t, { user });
  const expected = {
    username: "a",
    uid: "7",
    groups: ["g", "system:authenticated"],
    extra: { "x.test/y": ["1", "2"] },
  };
  assert.deepEqual(await whoAmI(await open(t, { kubeconfig })), expected);
  const { username, groups } = await whoAmI(await open(t, { kubeconfig, as: "zoë 李", asGroups: ["x, y", "z"] }));
  assert.deepEqual([username, groups], ["zoë 李", ["x, y", "z", "system:authenticated"]]);
});

clusterTest("an exec plugin runs once for many requests, and again after a 401", async (t) => {
  const { user, runs } = plugin(t, [{ token: "revoked" }, { token: t.sandbox.token }]);
  const cluster = await open(t, { kubeconfig: kubeconfigWith(t, { user }) });
  assert.deepEqual(await manyAtOnce(cluster), ["token-admin"]);
  const info = { "server": t.sandbox.server, "certificate-authority-data": btoa(t.sandbox.ca) };
  assert.deepEqual(
    runs(),
    Array(2).fill({ kind: "ExecCredential", apiVersion: EXEC_API, spec: { interactive: false, cluster: info } }),
  );
});

clusterTest("an exec plugin's certificate is replaced when it expires", async (t) => {
  const inAnHour = Date.now() + 3600_000;
  const { user, runs } = plugin(
    t,
    ["first", "second"].map((name, i) => {
      const { cert, key } = certificateFor(t, name);
      const expirationTimestamp = i === 0 ? new Date(inAnHour).toISOString() : undefined;
      return { clientCertificateData: cert, clientKeyData: key, expirationTimestamp };
    }),
  );
  const cluster = await open(t, { kubeconfig: kubeconfigWith(t, { user }) });
  assert.deepEqual(await manyAtOnce(cluster), ["first"]);
  const { now } = Date;
  t.defer(() => Date.now = now);
  Date.now = () => now() + 3601_000;
  assert.deepEqual([await manyAtOnce(cluster), runs().length], [["second"], 2]);
});

clusterTest("a failing exec plugin is explained, and its output is not quoted", async (t) => {
  const cases = [
    [{ command: "no-such-plugin", installHint: "Install it." }, {
      message: /no-such-plugin not found$/,
      hint: "Install it.",
    }],
    [{ command: "sh", args: ["-c", "echo hunter2; exit 3"] }, /sh failed: exit code 3$/],
    [{ command: "sh", args: ["-c", "echo hunter2"] }, /sh failed: its output is not a JSON ExecCredential of \S+$/],
  ];
  for (const [exec, expected] of cases) {
    const kubeconfig = kubeconfigWith(t, { user: { exec: { apiVersion: EXEC_API, ...exec } } });
    await assert.rejects(username(await open(t, { kubeconfig })), expected);
  }
});

clusterTest("an expired OIDC token is refreshed once, and the new tokens are saved", async (t) => {
  // Any JWT that the server accepts will do for an ID token.
  const fresh = await t.accountToken([]);
  const grants = [];
  const server = https.createServer(t.sandbox.serving, async (request, response) => {
    if (request.method === "GET") return response.end(JSON.stringify({ token_endpoint: `${issuer}/token` }));
    const token = new URLSearchParams(await text(request)).get("refresh_token");
    const valid = request.headers.authorization === `Basic ${btoa("kapp:secret")}` && token === "first";
    grants.push(token);
    response.writeHead(valid ? 200 : 400);
    response.end(JSON.stringify(valid ? { id_token: fresh, refresh_token: "second" } : { error: "invalid_grant" }));
  });
  const issuer = `https://127.0.0.1:${await listen(t, server)}/realm`;
  const login = (refreshToken) => {
    const config = {
      "idp-issuer-url": issuer,
      "idp-certificate-authority-data": btoa(t.sandbox.ca),
      "client-id": "kapp",
      "client-secret": "secret",
      "id-token": `e30.${btoa('{"exp":10}')}.x`,
      "refresh-token": refreshToken,
    };
    return { kubeconfig: kubeconfigWith(t, { user: { "auth-provider": { name: "oidc", config } } }) };
  };
  const options = login("first");
  for (const _run of [1, 2]) {
    assert.match(String(await manyAtOnce(await open(t, options))), /^system:serviceaccount:[^,]+$/);
  }
  assert.deepEqual(grants, ["first"]);
  const saved = (await loadKubeconfig({ env: {}, ...options })).users.get("x")["auth-provider"].config;
  assert.deepEqual([saved["id-token"], saved["refresh-token"]], [fresh, "second"]);
  await assert.rejects(username(await open(t, login("spent"))), /Refreshing the OIDC token: .* 400: invalid_grant$/);
});
