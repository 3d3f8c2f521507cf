// Servers that do not behave as kube-apiserver does. A CRD behind the fault proxy plays each of them.
import assert from "node:assert/strict";
import { connect } from "../../lib/kube/connect.ts";
import { API_SERVICE } from "../../lib/kube/known_types.ts";
import { apiOf, installWidgets, otherNamespace, widgets } from "../support/api.ts";
import { clusterTest } from "../support/cluster.ts";
import { appOf, kapp } from "../support/command.ts";
import { configMap, namespace } from "../support/manifests.ts";
import { until } from "../support/until.ts";

const EVERYTHING = [{ apiGroups: ["*"], resources: ["*"], verbs: ["*"] }];
const PREDICTED = /predicted locally/g;

async function withWidgets(t, proxyOptions) {
  const { crd, widget } = widgets(t);
  await installWidgets(t, crd);
  const proxy = await t.proxy(proxyOptions);
  const env = { KUBECONFIG: proxy.kubeconfig };
  const sized = (name, size, marks) => widget(name, { spec: { size }, marks });
  return { crd, group: crd.spec.group, widget: sized, proxy, env, app: appOf(t, { env }) };
}

/** Has discovery give other verbs for a group, in its aggregated form and in the older one. */
function rewriteVerbs(proxy, group, change) {
  const edit = (body) => {
    const versions = body.items?.filter(({ metadata }) => metadata.name === group).flatMap((item) => item.versions);
    for (const { resources = [] } of versions ?? [body]) for (const kind of resources) kind.verbs = change(kind.verbs);
    return body;
  };
  proxy.inject({
    match: ({ path }) => ["/apis", `/apis/${group}/v1`].includes(path),
    fault: { type: "rewrite", edit },
  });
}

function aggregate(proxy, group) {
  const body = { metadata: { name: `v1.${group}` }, spec: { service: { namespace: "system", name: "api" } } };
  proxy.inject({ method: "GET", path: `/apiservices/v1.${group}`, fault: { type: "answer", body } });
  // Such a server would store a dry run, so none may be sent to it.
  proxy.inject({ path: `/apis/${group}/`, query: { dryRun: true }, fires: "never", fault: { type: "ignore-dry-run" } });
}

const dryRuns = (proxy, part) => proxy.requests.filter(({ path, query }) => query.dryRun && path.includes(part));
const apiServiceReads = (proxy) => proxy.requests.filter(({ path }) => path.includes("/apiservices/"));

clusterTest("no preview writes to an aggregated API that ignores dry runs", async (t) => {
  const { group, widget, proxy, env, app } = await withWidgets(t);
  aggregate(proxy, group);
  const api = apiOf(t);
  await app.deploy([widget("old", 1)]);
  await api.edit(widget("old"), { spec: { size: 2 } });
  const before = await api.list(`${group}/v1 Widget`);

  const file = t.write("app.yml", [widget("old", 3), widget("new", 1), configMap("settings")]);
  for (
    const args of [["deploy", "--diff-run", "-f", file], ["plan", "-f", file, "--out", `${t.dir}/plan`], [
      "drift",
      "--diff-exit-status=false",
    ]]
  ) {
    proxy.requests.length = 0;
    const { stderr, rows } = await app.run(...args);
    assert.equal(rows.length, args[0] === "drift" ? 1 : 3);
    assert.deepEqual([stderr.match(PREDICTED).length, apiServiceReads(proxy).length], [1, 1]);
    assert.equal(dryRuns(proxy, "/configmaps").length, args[0] === "drift" ? 0 : 1);
  }
  const declined = await t.kapp(["deploy", "-a", "shop", "-f", file], { env, stdin: "n\n" });
  assert.deepEqual([declined.code, declined.stderr.match(PREDICTED).length], [1, 1]);
  assert.deepEqual(await api.list(`${group}/v1 Widget`), before);

  assert.equal((await kapp(t, ["apply", `${t.dir}/plan`], { env })).code, 0);
  assert.deepEqual((await api.list(`${group}/v1 Widget`)).map(({ spec }) => spec.size), [1, 3]);
  assert.deepEqual(dryRuns(proxy, group), []);
  proxy.requests.length = 0;
  assert.doesNotMatch((await app.unchanged(file)).stderr, PREDICTED);
  await app.once([configMap("settings", { data: { only: "built-in" } })]);
  assert.deepEqual(apiServiceReads(proxy), []);
});

clusterTest("a replace on an API that ignores dry runs still deletes nothing for an invalid object", async (t) => {
  const { group, widget, proxy, app } = await withWidgets(t);
  aggregate(proxy, group);
  const marks = { "update-strategy": "always-replace" };
  const uid = async () => (await apiOf(t).get(widget("a"))).metadata.uid;
  await app.once([widget("a", 1, marks)]);
  const first = await uid();
  assert.match((await app.fails([widget("a", "large", marks)], "--apply-timeout=1s")).text, /must be of type integer/);
  assert.equal(await uid(), first);
  await app.deploy([widget("a", 2, marks)]);
  assert.notEqual(await uid(), first);
  assert.deepEqual(dryRuns(proxy, group), []);
});

clusterTest(
  "an account that may not read APIServices keeps a CRD's dry runs, and spares one that ignores dry runs",
  async (t) => {
    const { group, widget, proxy, app } = await withWidgets(t, { token: await t.accountToken(EVERYTHING) });
    assert.match((await app.fails([widget("a", "large")], "--diff-run")).text, /must be of type integer/);
    assert.deepEqual(apiServiceReads(proxy).map(({ status }) => status), [403]);

    proxy.reset();
    rewriteVerbs(proxy, group, (verbs) => verbs.toSorted());
    assert.match((await app.plan([widget("a", 1), configMap("settings")])).stderr, PREDICTED);
    assert.deepEqual([dryRuns(proxy, group).length, dryRuns(proxy, "/configmaps").length], [0, 1]);
  },
);

clusterTest(
  "every verb's dry run is withheld once the run itself has registered an API that ignores dry runs",
  async (t) => {
    const { group, widget, proxy } = await withWidgets(t);
    const cluster = await connect({ env: { KUBECONFIG: proxy.kubeconfig } });
    t.defer(() => cluster.close());
    const type = (await cluster.discover()).preferred(`${group}/Widget`);
    const name = { namespace: t.namespace, name: "a" };
    const body = { ...widget("a", 1), metadata: name };
    const options = { dryRun: true };
    await cluster.create(type, body, options);

    // The write is answered by the proxy, since a real APIService would break the sandbox that other tests share.
    const apiService = { metadata: { name: `v1.${group}` } };
    proxy.inject({ method: "PUT", path: "/apiservices/", fault: { type: "answer", body: apiService } });
    aggregate(proxy, group);
    await cluster.update(API_SERVICE, apiService);
    proxy.requests.length = 0;
    for (
      const send of [
        () => cluster.create(type, body, options),
        () => cluster.update(type, body, options),
        () => cluster.patch(type, name, { ...options, operations: [] }),
        () => cluster.delete(type, name, options),
      ]
    ) await assert.rejects(send, { name: "DryRunWithheldError" });
    assert.deepEqual(proxy.requests.map(({ method }) => method), ["GET"]);
  },
);

const STATUS = { kind: "Status", apiVersion: "v1", metadata: {}, status: "Success" };
const listOf = (items, metadata = {}) => ({ type: "answer", body: { kind: "WidgetList", metadata, items } });
const ODD_ANSWERS = {
  "a Status": { type: "answer", body: STATUS },
  "a web page": { type: "answer", body: "<html>", contentType: "text/html" },
  "an empty body": { type: "answer", body: "" },
  "a gateway's 404": { type: "answer", body: "<html>", contentType: "text/html", status: 404 },
  "items that are no objects": listOf([null, 7]),
  "an item without metadata": listOf([{}]),
  "an item without a name": listOf([{ metadata: {} }]),
  "an endless list": listOf([], { continue: "again" }),
  ...Object.fromEntries([400, 401, 405, 500, 503].map((status) => [status, { type: "refuse", status }])),
};

clusterTest("no odd answer about a kind that the app does not use is fatal", async (t) => {
  const { group, proxy, env } = await withWidgets(t);
  const home = await otherNamespace(t, { absent: true });
  const app = appOf(t, { env });
  await app.once([namespace(home), configMap("settings", { meta: { labels: { shop: t.namespace } } })]);
  const labelled = appOf(t, { name: `label:shop=${t.namespace}`, env });
  const answer = (fault) => proxy.inject({ method: "GET", path: `/apis/${group}/v1/`, fault });
  for (const [name, fault] of Object.entries(ODD_ANSWERS)) {
    const rule = answer(fault);
    const allow = ["a Status", "405"].includes(name) ? [] : ["--dangerous-allow-cascade"];
    const [inspected, deleted] = await Promise.all([labelled.run("inspect"), app.delete("--diff-run", ...allow)]);
    assert.deepEqual(inspected.rows.map((row) => row.name), ["settings"], name);
    assert.match(deleted.stderr, /could not be listed: .*Widget/, name);
    rule.remove();
  }

  answer(ODD_ANSWERS["a Status"]);
  rewriteVerbs(proxy, group, () => ["create", "list"]);
  assert.doesNotMatch((await app.run("inspect")).stderr, new RegExp(group), "OpenShift's projectrequests are no news");
  proxy.inject({ method: "GET", path: "/api/v1/limitranges", fault: { type: "refuse", status: 400 } });
  assert.match((await app.delete("--wait=false")).stderr, /Listing limitranges .* failed/);
  assert.equal(await app.record(), undefined);
});

clusterTest("an odd answer about a kind that an app uses is never taken for an empty list", async (t) => {
  const { group, widget, proxy, env, app } = await withWidgets(t);
  const shared = await otherNamespace(t, { absent: true });
  const landlord = appOf(t, { name: "landlord", env });
  await landlord.once([namespace(shared)]);
  const lodger = { ...widget("a", 1), metadata: { name: "a", namespace: shared } };
  await app.once([lodger]);

  const faults = [ODD_ANSWERS["a Status"], ODD_ANSWERS[405], { type: "refuse", status: 404 }];
  for (const fault of faults) {
    const rule = proxy.inject({ method: "GET", path: `/apis/${group}/v1/`, fault });
    const [own, guarded, inspected] = await Promise.all(
      [["delete", "-y", "-a", "shop"], ["delete", "-y", "-a", "landlord"], ["inspect", "-a", "shop"]]
        .map((args) => kapp(t, args, { env })),
    );
    assert.deepEqual([own.code, guarded.code], [1, 1]);
    for (const { text } of [own, guarded, inspected]) assert.match(text, /Listing widgets/);
    rule.remove();
  }
  assert.ok(await app.record() && await apiOf(t).get(lodger));
});

clusterTest("a namespace is kept when a failed list may hide a label: app's objects", async (t) => {
  const { group, proxy, env, app } = await withWidgets(t);
  await app.once([namespace(await otherNamespace(t, { absent: true }))]);
  for (const name of ["400", "a web page", "a gateway's 404"]) {
    const rule = proxy.inject({ method: "GET", path: `/apis/${group}/v1/`, fault: ODD_ANSWERS[name] });
    const { code, text } = await kapp(t, ["delete", "-y", "-a", "shop"], { env });
    assert.equal(code, 1, name);
    assert.match(text, /Deleting namespace.*Listing widgets[^]*--dangerous-allow-cascade/, name);
    rule.remove();
  }
});

clusterTest("an API that is down keeps its CRD, and a namespace where another app uses it", async (t) => {
  const { crd, group, widget, proxy, env } = await withWidgets(t);
  const shared = await otherNamespace(t, { absent: true });
  await appOf(t, { name: "landlord" }).once([namespace(shared)]);
  await appOf(t, { name: "maker" }).once([crd], "--dangerous-override-ownership-of-existing-resources");
  const edit = (body) => {
    const versions = body.items?.find(({ metadata }) => metadata.name === group)?.versions;
    for (const version of versions ?? []) version.freshness = "Stale";
    return body;
  };
  proxy.inject({ match: ({ path }) => path === "/apis", fault: { type: "rewrite", edit } });
  // Only a server without aggregated discovery is asked about the group itself.
  proxy.inject({ path: `/apis/${group}/v1`, fires: "maybe", fault: { type: "refuse", status: 503 } });
  const remove = (name, ...args) => kapp(t, ["delete", "--diff-run", "-a", name, ...args], { env });
  assert.equal((await remove("landlord")).code, 0);
  await appOf(t).once([{ ...widget("a", 1), metadata: { name: "a", namespace: shared } }]);
  for (const name of ["landlord", "maker"]) {
    const { code, text } = await remove(name);
    assert.equal(code, 1, name);
    assert.match(text, /is unavailable, so its objects[^]*--dangerous-allow-cascade/);
    assert.equal((await remove(name, "--dangerous-allow-cascade")).code, 0);
  }
});

clusterTest("a fatal list does not make the lists that it ends look broken", async (t) => {
  const { group, proxy, env, app } = await withWidgets(t);
  await app.once([configMap("settings")]);
  proxy.inject({ path: `/apis/${group}/v1/`, fault: { type: "refuse", status: 429 } });
  proxy.inject({ path: "/api/v1/configmaps", fault: { type: "refuse", status: 400 } });
  const { code, text } = await kapp(t, ["inspect", "-a", "shop"], { env });
  assert.equal(code, 1);
  assert.doesNotMatch(text, /was closed/);
});

clusterTest("an unused kind that never answers is given up, but not while other lists are throttled too", async (t) => {
  const { group, proxy, app } = await withWidgets(t);
  await app.once([configMap("settings")]);
  const fault = { type: "refuse", status: 429 };
  proxy.inject({ path: `/apis/${group}/v1/`, fault });
  const general = await t.proxy();
  const widgetLists = general.inject({ path: `/apis/${group}/v1/`, fault });
  const otherLists = general.inject({ path: /^\/api\/v1\/namespaces$/, match: () => widgetLists.hits > 0, fault });
  const patient = appOf(t, { env: { KUBECONFIG: general.kubeconfig } }).run("inspect");
  assert.match((await app.run("inspect")).stderr, /Listing widgets .* ignored: it gave no list in time/);
  const seen = widgetLists.hits;
  await until("the list is tried again", () => widgetLists.hits > seen);
  otherLists.remove();
  widgetLists.remove();
  assert.doesNotMatch((await patient).stderr, new RegExp(`${group}.* ignored`));
});

clusterTest("a kind that is removed between discovery and its list is no odd answer", async (t) => {
  const { crd, group, widget, proxy, app } = await withWidgets(t);
  await app.once([widget("a", 1)]);
  async function run() {
    await apiOf(t).remove(crd);
    await until("the kind is gone", async () => !await t.api.serves(`/apis/${group}/v1/widgets`));
  }
  proxy.inject({ method: "GET", path: `/apis/${group}/v1/`, times: 1, fault: { type: "hook", run } });
  assert.doesNotMatch((await app.delete()).stderr, new RegExp(group));
  assert.equal(await app.record(), undefined);
});
