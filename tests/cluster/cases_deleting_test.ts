// A delete or a prune takes only what belongs to the app.
import assert from "node:assert/strict";
import { widgetGroup } from "../support/api.ts";
import {
  annotated,
  APP_LABEL,
  configMap,
  deployment,
  inNamespace,
  namespace,
  plainService,
  secret,
  VERSIONED,
  widget,
  widgetDefinition,
  withMetadata,
} from "../support/manifests.ts";
import { appTest, fails, newApp } from "../support/workflow.ts";

const NO_WAIT = { wait: false };
const STAYS = configMap("stays");

for (const kind of ["Namespace", "CRD"]) {
  appTest(`a ${kind} that holds another app's object is neither deleted nor pruned`, async (app, api, t) => {
    const [group, shared] = [widgetGroup(t), api.unique("shared")];
    const container = kind === "CRD" ? widgetDefinition(group) : api.cleanUp(namespace(shared));
    const content = (name: string) => kind === "CRD" ? widget(group, name) : inNamespace(configMap(name), shared);
    await app.deploy([STAYS, container, content("own")]);
    await (await newApp(t, { name: "tenant" })).deploy([content("guest")]);
    await api.create(content("stray"));

    const naming = /would delete \w+\/guest .*part of app 'tenant'[^]*--dangerous-allow-cascade/;
    await app.refuses(app.delete(), naming);
    await app.refuses(app.deploy([STAYS]), naming);
    assert.match(app.said, /also deletes \w+\/stray/);

    await app.deploy([STAYS], { ...NO_WAIT, allowCascade: true });
    assert.match(app.said, /guest .*part of app 'tenant'/);
    assert.equal(await api.has(container), false);
  });
}

appTest("a Namespace that holds a record, or what the app still has, is not pruned", async (app, api, t) => {
  const home = api.cleanUp(namespace(api.unique("home")));
  const inside = inNamespace(configMap("inside"), home.metadata.name);
  await app.deploy([STAYS, home, inside]);
  await app.refuses(app.deploy([STAYS, inside]), /configmap\/inside .*still part of this app/);

  const tenant = await newApp(t, { name: "tenant", namespace: home.metadata.name });
  await tenant.deploy([inNamespace(configMap("elsewhere"), t.namespace)]);
  await app.refuses(app.deploy([STAYS]), /the record of app 'tenant'/);

  await tenant.delete();
  await app.deploy([STAYS], NO_WAIT);
  assert.equal(await api.has(home), false);
});

appTest("an app that moves in after the plan still stops the cascade", async (app, api, t) => {
  const shared = api.cleanUp(namespace(api.unique("shared")));
  await app.deploy([shared]);
  const tenant = await newApp(t, { name: "tenant" });
  const confirm = async () => void await tenant.deploy([inNamespace(configMap("guest"), shared.metadata.name)]);

  await fails(app.delete({ confirm }), /part of app 'tenant'/);
  assert.ok(await api.has(shared));
});

appTest("a cascade names the kinds that could not be listed", async (app, api) => {
  const shared = api.cleanUp(namespace(api.unique("shared")));
  await app.deploy([shared]);
  const path = `/namespaces/${shared.metadata.name}/secrets`;
  app.proxy.inject({ method: "GET", path, fault: { type: "refuse", status: 403 } });
  await app.delete({ preview: true });
  assert.match(app.said, /could not be listed: Secret/);
});

appTest("an app can create the namespace that holds its record, and deletes it last", async (_app, api, t) => {
  const home = api.cleanUp(namespace(api.unique("home")));
  const app = await newApp(t, { namespace: home.metadata.name });
  await app.converge([home, STAYS]);
  assert.ok((await api.get(home)).metadata.labels[APP_LABEL]);

  await app.delete(NO_WAIT);
  const deletions = app.writes.filter((write) => write.startsWith("DELETE"));
  assert.deepEqual(deletions.slice(0, 2), ["DELETE configmaps/stays", `DELETE namespaces/${home.metadata.name}`]);
});

appTest("copies of the app's labels and annotations are not pruned, deleted or awaited", async (app, api) => {
  await app.deploy([STAYS, plainService("web")]);
  const { labels, annotations } = (await api.get(STAYS)).metadata;
  const copies = [
    withMetadata(secret("stays"), { labels }),
    withMetadata(configMap("mirror"), { labels, annotations }),
  ];
  for (const copy of copies) await api.create(copy, "reflector");

  await app.converge([STAYS]);
  await app.delete();

  assert.match(app.said, /left behind: .*mirror/);
  assert.deepEqual(await Promise.all([STAYS, ...copies].map((one) => api.has(one))), [false, true, true]);
  assert.equal(await api.record(), undefined);
});

appTest("an app group keeps the apps in its directory, and deletes only one that left", async (app, api, t) => {
  for (const name of ["cart", "search"]) t.write(`apps/${name}/app.yml`, configMap(name));
  const deploy = async () => {
    app.proxy.reset();
    const env = { KUBECONFIG: app.proxy.kubeconfig };
    const { code, stderr } = await t.kapp(["app-group", "deploy", "-g", "site", "-d", "apps", "--yes"], { env });
    assert.equal(code, 0, stderr);
    return Promise.all(["cart", "site-cart", "search", "site-search"].map((name) => api.has(configMap(name))));
  };
  assert.deepEqual(await deploy(), [true, true, true, true]);
  await deploy();
  assert.deepEqual(app.writes, []);
  Deno.removeSync(`${t.dir}/apps/search`, { recursive: true });
  assert.deepEqual(await deploy(), [true, true, false, false]);
});

appTest("--orphan releases resources, which then outlive the app", async (app, api) => {
  const token = annotated(secret("token", { stringData: { token: "1" } }), VERSIONED);
  const released = [deployment("web"), configMap("listed"), secret("token-ver-1")];
  await app.deploy([STAYS, deployment("web"), configMap("listed"), token]);
  const orphans = ["deployments.apps/web", "ConfigMap/listed", "secret/token"];

  // A pipeline may well run the same command twice.
  await app.converge([STAYS, configMap("listed")], { orphans });
  await app.delete();

  for (const manifest of released) {
    const { labels, deletionTimestamp } = (await api.get(manifest)).metadata;
    assert.deepEqual([labels[APP_LABEL], labels["kapp.k14s.io/orphaned"], deletionTimestamp], [
      undefined,
      "",
      undefined,
    ]);
  }
  assert.equal((await api.get(released[0])).status.readyReplicas, 1);
});

appTest("a mistyped --orphan stops the deploy before the real object is pruned", async (app) => {
  await app.deploy([STAYS, configMap("precious")]);
  for (const name of ["configmap/precios", "configmop/precious", "precious"]) {
    await app.refuses(app.deploy([STAYS], { orphans: [name] }), /Expected --orphan/);
  }
});
