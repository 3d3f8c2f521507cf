import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { delimiter, dirname, join } from "node:path";
import * as fc from "fast-check";
import { connect } from "../../../lib/kube/connect.ts";
import { contextNames, loadKubeconfig } from "../../../lib/kube/config/kubeconfig.ts";
import { saveTokens } from "../../../lib/kube/auth/saved_tokens.ts";
import { findAccess } from "../../../lib/kube/config/context.ts";
import { InputError } from "../../../lib/base/errors.ts";

function testWithFiles(name, body) {
  Deno.test(name, async () => {
    const dir = Deno.makeTempDirSync();
    const write = (file, content) => {
      const path = join(dir, file);
      Deno.mkdirSync(dirname(path), { recursive: true });
      Deno.writeFileSync(path, Buffer.from(content));
      return path;
    };
    try {
      await body(write, dir);
    } finally {
      Deno.removeSync(dir, { recursive: true });
    }
  });
}

const kubeconfig = ({ cluster = "", user = "token: hunter2", context = "namespace: shop" } = {}) =>
  `current-context: one
clusters:
- name: c
  cluster: {server: "https://cluster.test", ${cluster}}
users:
- name: u
  user: {${user}}
contexts:
- name: one
  context: {cluster: c, user: u, ${context}}
- name: two
  context: {cluster: c, user: u}
`;

testWithFiles("merging takes each whole entry from the first file that has it", async (write, dir) => {
  const file = fc.option(fc.record({ current: fc.constantFrom("", "a", "b"), names: fc.subarray(["a", "b", "c"]) }));
  const property = fc.asyncProperty(fc.array(file, { minLength: 1, maxLength: 4 }), async (files) => {
    const paths = files.map((file, i) =>
      !file ? join(dir, "absent") : write(
        `${i}/config`,
        JSON.stringify({
          "current-context": file.current,
          "users": file.names.map((name) => ({ name, user: { tokenFile: name, as: i % 2 ? "odd" : undefined } })),
          "clusters": file.names.map((name) => ({ name, cluster: { server: `s${i}` } })),
          "contexts": file.names.map((name) => ({ name, context: { namespace: `n${i}` } })),
        }),
      )
    );
    const merged = await loadKubeconfig({ env: { KUBECONFIG: ["", ...paths, paths[0]].join(delimiter) } });
    assert.equal(merged.currentContext, files.find((file) => file?.current)?.current ?? "");
    for (const name of ["a", "b", "c"]) {
      const i = files.findIndex((file) => file?.names.includes(name));
      const [user, cluster, context] = [merged.users, merged.clusters, merged.contexts].map((map) => map.get(name));
      assert.deepEqual(
        user && [user.tokenFile, user.as, cluster.server, context.namespace],
        i < 0 ? undefined : [join(dir, `${i}`, name), i % 2 ? "odd" : undefined, `s${i}`, `n${i}`],
      );
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

testWithFiles(
  "inline YAML beats the named file, which beats KUBECONFIG, which beats the home directory",
  async (write, dir) => {
    const inNamespace = (name) => kubeconfig({ context: `namespace: ${name}` });
    write(".kube/config", inNamespace("home"));
    const namespace = async (options) => (await findAccess(options)).namespace;
    const env = { HOME: dir, KUBECONFIG: write("listed", inNamespace("listed")) };
    const named = { env, kubeconfig: write("named", inNamespace("named")) };
    assert.equal(await namespace({ env: { HOME: dir } }), "home");
    assert.equal(await namespace({ env: { HOME: join(dir, "absent"), USERPROFILE: dir } }), "home");
    assert.equal(await namespace({ env }), "listed");
    assert.equal(await namespace(named), "named");
    assert.equal(await namespace({ ...named, context: "two" }), "default");
    const warnings = [];
    const onWarning = (text) => warnings.push(text);
    assert.equal(
      await namespace({ ...named, kubeconfigYaml: inNamespace("inline"), context: "two", onWarning }),
      "inline",
    );
    assert.match(warnings.join(), /Context "two" is not used/);
    assert.deepEqual(await contextNames({ env }), ["one", "two"]);
  },
);

testWithFiles("a kubeconfig reads the same however it was saved", async (write) => {
  const text = kubeconfig();
  const expected = await findAccess({ env: {}, kubeconfig: write("config", text) });
  const utf16 = Buffer.from(`\ufeff${text}`, "utf16le");
  for (const form of [text.replaceAll("\n", "\r\n"), `\ufeff${text}`, utf16, `---\n${text}preferences: null\n---\n`]) {
    assert.deepEqual(await findAccess({ env: {}, kubeconfig: write("config", form) }), expected);
  }
});

testWithFiles("a Pod's account and namespace serve where the kubeconfig gives none", async (write, dir) => {
  const tokenFile = write("token", "t");
  write("namespace", "own\n");
  const pod = {
    env: { KUBERNETES_SERVICE_HOST: "2001:db8::1", KUBERNETES_SERVICE_PORT: "443" },
    serviceAccountDir: dir,
  };
  const { cluster, user, namespace } = await findAccess(pod);
  assert.deepEqual([cluster.server, user, namespace], ["https://[2001:db8::1]:443", { tokenFile }, "own"]);
  const named = { ...pod, kubeconfig: write("config", kubeconfig()) };
  assert.equal((await findAccess(named)).namespace, "shop");
  assert.equal((await findAccess({ ...named, context: "two" })).namespace, "own");
  await assert.rejects(findAccess({ ...pod, context: "production" }), /context "production" does not exist/);
  const kubeconfigYaml = kubeconfig().replace("cluster.test", "${KAPP_KUBERNETES_SERVICE_HOST_PORT}");
  assert.equal((await findAccess({ ...pod, kubeconfigYaml })).cluster.server, "https://[2001:db8::1]:443");
});

testWithFiles("a Pod that falls back on its own cluster lists the contexts that it passed over", async (write, dir) => {
  write("token", "t");
  write(".kube/config", kubeconfig().replace("current-context: one", ""));
  const warningsWith = async (variables) => {
    const warnings = [];
    const env = { KUBERNETES_SERVICE_HOST: "pod.test", KUBERNETES_SERVICE_PORT: "443", ...variables };
    const { cluster } = await findAccess({ env, serviceAccountDir: dir, onWarning: (text) => warnings.push(text) });
    assert.equal(cluster.server, "https://pod.test:443");
    return warnings.join();
  };
  for (const variables of [{ KUBECONFIG: join(dir, ".kube/config") }, { HOME: dir }]) {
    assert.match(await warningsWith(variables), /Pod's own cluster.*KAPP_KUBECONFIG_CONTEXT.*contexts are: one, two$/);
  }
  assert.match(await warningsWith({ KUBECONFIG: join(dir, "absent") }), /missing or has no contexts/);
  assert.equal(await warningsWith({}), "");
});

const NEW_TOKENS = { "id-token": "new-id", "refresh-token": "new-$&-refresh" };

const oidcUser = (name, settings) =>
  `- name: ${name} # old-refresh
  user:
    auth-provider:
      name: oidc
      config:
        ${settings.replaceAll("\n", "\n        ")}

        # The issuer knows us as this.
        client-id: kapp
`;

/** Saves `NEW_TOKENS` for the user `me`, and gives the file's text and every user's settings. */
async function saved(file) {
  const settings = async () => {
    const { users } = await loadKubeconfig({ env: {}, kubeconfig: file });
    return Object.fromEntries([...users].map(([name, user]) => [name, user["auth-provider"].config]));
  };
  const before = await settings();
  await saveTokens({ file, name: "me" }, { spent: before.me["refresh-token"], tokens: NEW_TOKENS });
  assert.deepEqual(await settings(), { ...before, me: { ...before.me, ...NEW_TOKENS } });
  return Deno.readTextFileSync(file);
}

const spellings = {
  "plain": "old-KIND",
  "in single quotes": "'old-KIND'",
  "in double quotes with an escape": '"old\\x2dKIND"',
  "as >-": ">-\n  old-KIND",
  "as >": ">\n  old-KIND",
  "as |": "|\n  old-KIND",
  "as |- with an indent and a comment": "|2- # Mine.\n  old-KIND",
  "folded over lines": ">-\n  old\n  KIND",
  "plain over lines": "old\n  KIND",
  "quoted over lines": '"old-\\\n  KIND"',
  "with a tag": "!!str old-KIND",
};
for (const [name, spelling] of Object.entries(spellings)) {
  testWithFiles(
    `OIDC tokens that are written ${name} are replaced, for one user, and nothing else is`,
    async (write) => {
      const old = ["id", "refresh"].map((kind) => `${kind}-token: ${spelling.replace("KIND", kind)}`).join("\n");
      const tag = /^!\S+ /.exec(spelling)?.[0] ?? "";
      const fresh = Object.entries(NEW_TOKENS).map(([key, token]) => `${key}: ${tag}"${token}"`).join("\n");
      for (const lineBreak of ["\n", "\r\n"]) {
        const file = (mine) =>
          `users:\n${oidcUser("before", old)}${oidcUser("me", mine)}${oidcUser("after", old)}`.replaceAll(
            "\n",
            lineBreak,
          );
        assert.equal(await saved(write("config", file(old))), file(fresh));
      }
    },
  );
}

testWithFiles("OIDC tokens are saved in JSON, beside a comment, and where there was no id-token", async (write) => {
  for (const old of [{ "id-token": "same", "refresh-token": "same" }, { "refresh-token": "old" }]) {
    const document = (config) => ({ users: [{ name: "me", user: { "auth-provider": { config } } }] });
    for (const indent of [0, 2]) {
      const text = await saved(write("config", JSON.stringify(document(old), null, indent)));
      assert.deepEqual(JSON.parse(text), document(NEW_TOKENS));
    }
  }
  for (
    const settings of [
      "refresh-token: # Mine.\n  old",
      "refresh-token: old # Mine.",
      "id-token: ''\nrefresh-token: old # Mine.",
    ]
  ) {
    assert.match(await saved(write("config", `users:\n${oidcUser("me", settings)}`)), /# Mine\./);
  }
});

testWithFiles("OIDC tokens that an anchor shares are saved for one user", async (write) => {
  const [anchor, alias] = ["refresh-token: &token old", "refresh-token: *token"];
  await saved(write("config", `users:\n${oidcUser("me", anchor)}${oidcUser("other", alias)}`));
  await saved(write("config", `users:\n${oidcUser("other", anchor)}${oidcUser("me", alias)}`));
});

testWithFiles("saving OIDC tokens keeps a link and the file's mode, and spares a newer login", async (write, dir) => {
  const file = write("real/config", `users:\n${oidcUser("me", "refresh-token: old")}`);
  const link = join(dir, "link");
  Deno.chmodSync(file, 0o640);
  Deno.symlinkSync(file, link);
  const text = await saved(link);
  assert.deepEqual([Deno.readLinkSync(link), Deno.statSync(file).mode & 0o777], [file, 0o640]);
  const tokens = { "id-token": "late", "refresh-token": "late" };
  await assert.rejects(saveTokens({ file, name: "me" }, { spent: "old", tokens }), /no longer there/);
  assert.equal(Deno.readTextFileSync(file), text);
});

testWithFiles("connect() words a missing file, context or configuration as Carvel kapp does", async (write) => {
  await assert.rejects(connect({ env: {}, kubeconfig: "absent.yml" }), {
    message: "Building Kubernetes config: stat absent.yml: no such file or directory",
  });
  await assert.rejects(connect({ env: {}, kubeconfig: write("config", kubeconfig()), context: "three" }), {
    message: 'Building Kubernetes config: context "three" does not exist',
  });
  await assert.rejects(connect({ env: {}, kubeconfigYaml: "kind: Config" }), {
    message: "Building Kubernetes config (explicit config given): invalid configuration: no configuration has been " +
      "provided, try setting KUBERNETES_MASTER environment variable (hint: Ensure cluster name is specified correctly " +
      "in context configuration)",
  });
});

const pem = btoa("-----BEGIN CERTIFICATE-----\nhunter2\n-----END CERTIFICATE-----");
const exec = (fields) =>
  kubeconfig({ user: `exec: {command: x, apiVersion: client.authentication.k8s.io/v1, ${fields}}` });
const mistakes = [
  ["bad YAML", kubeconfig({ user: "token: *hunter2" }), /config": line 7: /],
  ["base64 that was never decoded", btoa(kubeconfig()), /the document must be a map/],
  ["a manifest", "apiVersion: v1\nkind: Secret", /not a kubeconfig/],
  ["a number for a string", kubeconfig({ context: "namespace: 123" }), /contexts\[0\].context.namespace .* in quotes/],
  ["a quoted boolean", kubeconfig({ cluster: 'insecure-skip-tls-verify: "false"' }), /must be true or false/],
  ["a repeated name", kubeconfig().replace("two", "one"), /duplicate name "one" in contexts/],
  ["an undefined cluster", kubeconfig().replace("name: c", "name: d"), /cluster "c" was not found for context "one"/],
  ["a server of another scheme", kubeconfig().replace("https://", "ftp://u:hunter2@"), /server must be an http/],
  ["a missing authority", kubeconfig({ cluster: "certificate-authority: ca.pem" }), /ca.pem: no such file/],
  ["bad base64", kubeconfig({ user: "client-key-data: hunter2!" }), /client-key-data is not valid base64/],
  ["a certificate without a key", kubeconfig({ user: `client-certificate-data: ${pem}` }), /client-key must be spec/],
  [
    "an authority that would be ignored",
    kubeconfig({ cluster: `certificate-authority-data: ${pem}, insecure-skip-tls-verify: true` }),
    /with the insecure flag is not allowed/,
  ],
  ["a token with a line break", kubeconfig({ user: 'token: "hunter2\\nx: y"' }), /line break/],
  ["groups without a user", kubeconfig({ user: "as-groups: [admins]" }), /without impersonating a user/],
  ["a user that no header can carry", kubeconfig({ user: 'as: "a\\nb"' }), /cannot impersonate/],
  ["a removed auth-provider", kubeconfig({ user: "auth-provider: {name: gcp}" }), /"gcp" is not supported/],
  ["a plugin that needs a terminal", exec("interactiveMode: Always"), /not an available terminal/],
];
for (const [name, text, message] of mistakes) {
  testWithFiles(`connect() explains ${name} without quoting a credential`, async (write) => {
    await assert.rejects(connect({ env: {}, kubeconfig: write("config", text) }), (error) => {
      assert.match(error.message, message);
      return error instanceof InputError && !Deno.inspect(error).includes("hunter2");
    });
  });
}
