import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import https from "node:https";
import { delimiter, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { issueCertificate } from "../../scripts/sandbox/certificates.ts";
import { loadKubeconfig } from "../../lib/kube/config/kubeconfig.ts";
import { readYamlValue } from "../../lib/yaml/read.ts";
import { clusterTest } from "../support/cluster.ts";
import { ROOT } from "../support/paths.ts";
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
      return ["origin", "provideClusterInfo", "interactiveMode"].includes(key) ? undefined : value || undefined;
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
  const { cert, key } = await certificateFor(t, "from-file");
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
    await Promise.all(["first", "second"].map(async (name, i) => {
      const { cert, key } = await certificateFor(t, name);
      const expirationTimestamp = i === 0 ? new Date(inAnHour).toISOString() : undefined;
      return { clientCertificateData: cert, clientKeyData: key, expirationTimestamp };
    })),
  );
  const cluster = await open(t, { kubeconfig: kubeconfigWith(t, { user }) });
  assert.deepEqual(await manyAtOnce(cluster), ["first"]);
  const { now } = Date;
  t.defer(() => Date.now = now);
  Date.now = () => now() + 3601_000;
  assert.deepEqual([await manyAtOnce(cluster), runs().length], [["second"], 2]);
});

clusterTest("a plugin's output may be YAML, and may start with a byte order mark", async (t) => {
  const status = { token: t.sandbox.token };
  const json = JSON.stringify({ kind: "ExecCredential", apiVersion: EXEC_API, status }, null, "\t");
  const yaml = `kind: ExecCredential\napiVersion: ${EXEC_API}\nstatus:\n  token: ${status.token}\n` +
    "  expirationTimestamp: 2999-01-01T00:00:00Z\n";
  const outputs = [
    `\ufeff${json}`,
    yaml,
    `\ufeff---\n${yaml}`.replaceAll("\n", "\r\n"),
    Buffer.from(`\ufeff${json}`, "utf16le"),
  ];
  for (const output of outputs) {
    const exec = { apiVersion: EXEC_API, command: "cat", args: [t.write("output", output)] };
    assert.equal(await username(await open(t, { kubeconfig: kubeconfigWith(t, { user: { exec } }) })), "token-admin");
  }
});

clusterTest("a plugin is found on kapp's own PATH before the one that exec.env gives it", async (t) => {
  const install = (path, token) => {
    const answer = JSON.stringify({ kind: "ExecCredential", apiVersion: EXEC_API, status: { token } });
    Deno.chmodSync(t.write(path, `#!/bin/sh\n[ "$PATH" = "$1" ] && echo '${answer}'\n`), 0o755);
  };
  t.write("not-programs/login", "");
  t.write("folders/login/file", "");
  install("parent/login", t.sandbox.token);
  install("child/login", "wrong");
  install("child/only-here", t.sandbox.token);
  const PATH = ["not-programs", "folders", "parent"].map((name) => join(t.dir, name)).join(delimiter);
  const value = join(t.dir, "child");
  const using = (command) => {
    const exec = {
      apiVersion: EXEC_API,
      interactiveMode: "Never",
      command,
      args: [value],
      env: [{ name: "PATH", value }],
    };
    return kubeconfigWith(t, { user: { exec } });
  };
  assert.match(
    await t.kubectl(["get", "namespace", t.namespace, "-o", "name"], { env: { PATH, KUBECONFIG: using("login") } }),
    /^namespace\//,
  );
  for (const command of ["login", "only-here"]) {
    assert.equal(await username(await open(t, { env: { PATH }, kubeconfig: using(command) })), "token-admin");
  }
});

clusterTest("a plugin's refused credential is put down to the local clock only if that is wrong", async (t) => {
  const answer = t.write("answer", JSON.stringify({ apiVersion: EXEC_API, status: { token: "stale" } }));
  const kubeconfig = kubeconfigWith(t, { user: { exec: { apiVersion: EXEC_API, command: "cat", args: [answer] } } });
  const { now } = Date;
  t.defer(() => Date.now = now);
  for (
    const [minutes, expected] of [[0, /^$/], [20, /clock is about 20m0s ahead/], [-20, /clock is about 20m0s behind/]]
  ) {
    Date.now = () => now() + minutes * 60_000;
    const warnings = [];
    const cluster = await open(t, { kubeconfig, onWarning: (text) => warnings.push(text) });
    await assert.rejects(username(cluster), { code: 401 });
    assert.match(warnings.join(), expected);
  }
});

clusterTest("the variables of the GitLab pipeline in the docs choose the agent's context", async (t) => {
  const pipeline = Deno.readTextFileSync(join(ROOT, "docs", "ci.md")).match(/## GitLab[^]*?```yaml\n([^]*?)```/)[1];
  const { KAPP_TARGET: _, ...variables } = readYamlValue(pipeline).variables;
  const { "current-context": _current, contexts, ...rest } = JSON.parse(Deno.readTextFileSync(kubeconfigWith(t, {})));
  const name = "path/to/agent/project:agent-name";
  const KUBECONFIG = t.write("agent", { ...rest, contexts: [{ ...contexts[0], name }] });
  const without = await t.kapp(["list"], { env: { KUBECONFIG } });
  assert.deepEqual([without.code, without.stderr.includes(`The contexts are: ${name}`)], [1, true]);
  assert.equal((await t.kapp(["list"], { env: { KUBECONFIG, ...variables } })).code, 0);
});

clusterTest("a failing exec plugin is explained, and its output is not quoted", async (t) => {
  const cases = [
    [{ command: "no-such-plugin", installHint: "Install it." }, {
      message: /no-such-plugin not found$/,
      hint: "Install it.",
    }],
    [{ command: "sh", args: ["-c", "echo hunter2; exit 3"] }, /sh failed: exit code 3$/],
    [{ command: "sh", args: ["-c", "echo hunter2"] }, /sh failed: its output is not an ExecCredential of \S+$/],
    [
      { command: "sh", args: ["-c", "echo 'token: [*hunter2'"] },
      /sh failed: its output is not an ExecCredential of \S+$/,
    ],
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
  await assert.rejects(username(await open(t, login("spent"))), {
    message: /Refreshing the OIDC token: .* 400: invalid_grant$/,
    hint: /valid until 1970-01-01T00:00:10.000Z, and this machine's clock reads 2\d{3}-/,
  });

  await t.step("a script's KubeConfig gets them too", async () => {
    const { KubeConfig } = await import("./client_node.ts");
    const clientNode = new KubeConfig();
    clientNode.loadFromFile(login("first").kubeconfig);
    assert.match(await username(await open(t, { clientNode })), /^system:serviceaccount:/);
    const { config } = clientNode.getCurrentUser().authProvider;
    assert.deepEqual([config["id-token"], config["refresh-token"]], [fresh, "second"]);
  });
});
