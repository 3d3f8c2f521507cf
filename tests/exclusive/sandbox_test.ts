import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { attachSandbox } from "../../scripts/sandbox/sandbox.ts";
import { clusterTest } from "../support/cluster.ts";
import { ROOT } from "../support/paths.ts";
import { startProcess } from "../support/process.ts";
import { until } from "../support/until.ts";

clusterTest("the simulated node outlives a restart of the API server", async (t) => {
  await t.sandbox.stopApiServer();
  assert.equal(await t.api.serves("/readyz"), false);
  await t.sandbox.startApiServer();
  await t.kubectl(["run", "web", "--image=example.com/web"]);
  await t.kubectl(["wait", "pod/web", "--for=condition=Ready", "--timeout=90s"]);
}, { exclusive: true });

clusterTest("the API server reaches a webhook only at an address that the egress guard accepts", async (t) => {
  const webhook = Deno.serve({ hostname: "127.0.0.1", port: 0, ...t.sandbox.serving, onListen() {} }, async (call) => {
    const { apiVersion, kind, request: { uid } } = await call.json();
    return Response.json({ apiVersion, kind, response: { uid, allowed: false, status: { message: "reached" } } });
  });
  t.defer(() => void webhook.shutdown());
  const configurations = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";
  const hook = (host, resource) => ({
    name: `${resource}.example.com`,
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": t.namespace } },
    rules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: [resource] }],
    clientConfig: { url: `https://${host}:${webhook.addr.port}`, caBundle: btoa(t.sandbox.ca) },
  });
  // The second address is another spelling of this test's own server, which the guard does not know as loopback.
  const webhooks = [hook("localhost", "configmaps"), hook("[::ffff:127.0.0.1]", "secrets")];
  await t.api.create(configurations, { metadata: { name: t.namespace }, webhooks });
  t.defer(() => t.api.request("DELETE", `${configurations}/${t.namespace}`));

  const refusal = (resource) =>
    until(`the webhook for ${resource} is in force`, async () => {
      const path = `/api/v1/namespaces/${t.namespace}/${resource}?dryRun=All`;
      return (await t.api.request("POST", path, { body: { metadata: { name: "probe" } } })).body.message;
    });
  assert.match(await refusal("configmaps"), /denied the request: reached/);
  assert.match(await refusal("secrets"), /the sandbox dials only loopback addresses/);
}, { exclusive: true });

clusterTest("a sandbox leaves no server and no file behind when its owner is killed", async (t) => {
  const dir = join(t.dir, "sandbox");
  const command = [Deno.execPath(), "run", "-A", join(ROOT, "scripts/sandbox/main.ts"), "--dir", dir];
  const owner = startProcess(command, { env: Deno.env.toObject() });
  t.defer(() => owner.kill("SIGKILL"));
  await owner.waitFor(`export KUBECONFIG=${dir}/kubeconfig`);
  const { ports } = attachSandbox(dir);

  owner.kill("SIGKILL");
  await until("the directory is gone", () => !existsSync(dir));
  for (const port of Object.values(ports)) Deno.listen({ hostname: "127.0.0.1", port }).close();
}, { exclusive: true });
