import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { APP_LABEL, configMap, deployment, inNamespace, manifest, namespace, secret } from "../support/manifests.ts";
import { until } from "../support/until.ts";
import { appTest } from "../support/workflow.ts";
import { listen } from "./kube_helpers.ts";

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
  async (app, api, t) => {
    const home = api.cleanUp(namespace(api.unique("home")));
    const here = (manifest) => inNamespace(manifest, home.metadata.name);
    const webhook = await lateWebhook(t);
    // It fails closed, but only for Secrets in this test's namespace.
    const configuration = api.cleanUp(
      manifest("admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration", t.namespace, {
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
    const account = here(manifest("v1 ServiceAccount", "default", { automountServiceAccountToken: false }));
    const raced = here(configMap("raced", { data: { from: "manifest" } }));
    const adopted = configMap("adopted", { data: { from: "manifest" } });
    const login = here(secret("login", { stringData: { password: "correct-horse" } }));
    const web = here(deployment("web"));
    const manifests = [home, configuration, account, raced, adopted, login, web];
    await api.create(configMap("adopted", { data: { from: "cluster" } }), "controller");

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
      meddle("/serviceaccounts", () => until("the controller has made the account", () => api.has(account))),
      meddle(
        `${home.metadata.name}/configmaps`,
        () => api.create({ ...raced, data: { from: "cluster" } }, "controller"),
      ),
      meddle(`${home.metadata.name}/secrets`, () => api.untilRefused(login, /failed calling webhook/)),
      app.before("PUT", "/configmaps/adopted", () => api.remove(adopted)),
    ];
    const onEvent = (event) => /failed calling webhook/.test(event.retry) && webhook.start();
    await app.converge(manifests, { onEvent });

    assert.deepEqual(meddlings.map(({ hits }) => hits), [1, 1, 1, 1]);
    assert.deepEqual(webhook.reviewed, ["login"]);
    const live = await Promise.all(manifests.map((manifest) => api.get(manifest)));
    assert.ok(live.every(({ metadata }) => metadata.labels[APP_LABEL]));
    assert.equal((await api.get(account)).automountServiceAccountToken, false);
    for (const map of [raced, adopted]) assert.deepEqual((await api.get(map)).data, { from: "manifest" });
    assert.equal((await api.record()).lastChange.successful, true);
  },
);
