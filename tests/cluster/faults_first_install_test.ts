import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { until } from "../support/until.ts";
import { listen } from "./kube_helpers.ts";
import { appTest } from "./safety_helpers.ts";
import { APP_LABEL, configMap, deployment, inNamespace, namespace, object, secret } from "./safety_objects.ts";

/** A real admission webhook that allows everything. Until `start`, its port hangs up on every caller. */
async function lateWebhook(t) {
  const reviewed = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, ...t.sandbox.serving, onListen() {} }, async (call) => {
    const { apiVersion, kind, request: { uid, name, dryRun } } = await call.json();
    if (!dryRun) reviewed.push(name);
    return Response.json({ apiVersion, kind, response: { uid, allowed: true } });
  });
  t.defer(() => void server.shutdown());
  let up = false;
  const port = await listen(
    t,
    createServer(async (caller) => {
      caller.on("error", () => {});
      if (!up) return caller.destroy();
      const upstream = connect(server.addr.port, "127.0.0.1").on("error", () => caller.destroy());
      caller.pipe(upstream).pipe(caller);
      await once(caller, "close").catch(() => {});
      upstream.destroy();
    }),
  );
  return { url: `https://127.0.0.1:${port}`, reviewed, start: () => up = true };
}

appTest(
  "a first install converges while the cluster adds and removes objects and a webhook is late",
  async (app, others, t) => {
    const home = others.cleanUp(namespace(others.unique("home")));
    const here = (manifest) => inNamespace(manifest, home.metadata.name);
    const webhook = await lateWebhook(t);
    // It fails closed, but only for Secrets in this test's namespace.
    const configuration = others.cleanUp(
      object("admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration", t.namespace, {
        webhooks: [{
          name: "secrets.example.test",
          admissionReviewVersions: ["v1"],
          sideEffects: "None",
          namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": home.metadata.name } },
          rules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["secrets"] }],
          clientConfig: { url: webhook.url, caBundle: btoa(t.sandbox.ca) },
        }],
      }),
    );
    const account = here(object("v1 ServiceAccount", "default", { automountServiceAccountToken: false }));
    const raced = here(configMap("raced", { from: "manifest" }));
    const adopted = configMap("adopted", { from: "manifest" });
    const login = here(secret("login", { password: "correct-horse" }));
    const web = here(deployment("web"));
    const manifests = [home, configuration, account, raced, adopted, login, web];
    await others.create(configMap("adopted", { from: "cluster" }), "controller");

    const meddle = (path, run, { match } = {}) =>
      app.proxy.inject({
        method: "POST",
        path,
        query: { dryRun: false },
        match,
        times: 1,
        fault: { type: "hook", run },
      });
    const meddlings = [
      meddle("/serviceaccounts", () => until("the controller has made the account", () => others.has(account))),
      meddle(
        `${home.metadata.name}/configmaps`,
        () => others.create({ ...raced, data: { from: "cluster" } }, "controller"),
      ),
      meddle(`${home.metadata.name}/secrets`, () => others.untilRefused(login, /failed calling webhook/)),
      app.before("PUT", "/configmaps/adopted", () => others.delete(adopted)),
    ];
    const onEvent = (event) => /failed calling webhook/.test(event.retry) && webhook.start();
    await app.converge(manifests, { onEvent });

    assert.deepEqual(meddlings.map(({ hits }) => hits), [1, 1, 1, 1]);
    assert.deepEqual(webhook.reviewed, ["login"]);
    const live = await Promise.all(manifests.map((manifest) => others.get(manifest)));
    assert.ok(live.every(({ metadata }) => metadata.labels[APP_LABEL]));
    assert.equal((await others.get(account)).automountServiceAccountToken, false);
    for (const map of [raced, adopted]) assert.deepEqual((await others.get(map)).data, { from: "manifest" });
    assert.equal((await others.record()).lastChange.successful, true);
  },
);
