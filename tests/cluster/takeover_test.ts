// Apps as Carvel kapp left them. Their names are part of their hashes, so these tests cannot use fresh namespaces.
import assert from "node:assert/strict";
import { isAtLeast, testedKubernetes } from "../../scripts/sandbox/kubernetes_version.ts";
import { apiOf } from "../support/api.ts";
import { clusterTest } from "../support/cluster.ts";
import { appOf } from "../support/command.ts";
import { APP_LABEL, configMap, K, namespace } from "../support/manifests.ts";
import { needsShared, sharedPath } from "../support/shared.ts";
import { until } from "../support/until.ts";

const EDITED = ["update ConfigMap/radio-playlist", "update Deployment/radio", "update Service/radio"];

/**
 * `exact` has the kinds that --diff-against-last-applied=false changes under --compat. Carvel kapp also lists a Job for
 * its defaults, and objects whose only difference is an empty `annotations`.
 */
const FIXTURES = [
  { folder: "web", name: "storefront", deletes: 7, exact: ["Deployment", "Secret", "Service"] },
  { folder: "versioned", name: "mailer", deletes: 9, exact: ["Deployment", "Secret"] },
  { folder: "crd-rbac", name: "orchard", deletes: 8, exact: ["CustomResourceDefinition", "Namespace", "Tree"] },
  {
    folder: "workloads",
    name: "ledger",
    deletes: 6,
    exact: ["CronJob", "HorizontalPodAutoscaler", "Service", "StatefulSet"],
  },
  { folder: "fq-names", name: "wiki", deletes: 2, exact: ["DaemonSet"] },
  { folder: "edited", name: "radio", deletes: 4, exact: ["ConfigMap", "Deployment", "Service"], changes: EDITED },
];

function creatable({ status: _status, metadata, ...fields }) {
  const { uid: _uid, resourceVersion: _version, creationTimestamp: _time, generation: _generation, ...kept } = metadata;
  return { ...fields, metadata: kept };
}

async function open(t, { folder, name }) {
  const home = `takeover-${folder}`;
  const { items } = JSON.parse(Deno.readTextFileSync(sharedPath("compat", "takeover", folder, "cluster.json")));
  const owned = items.filter(({ metadata }) => metadata.labels[APP_LABEL]);
  const api = apiOf(t, home);
  // A namespace from an earlier run may still be terminating, and a new kind takes a moment to be served.
  const create = (object) => until(`${object.metadata.name} is created`, () => api.create(creatable(object)));
  await create(namespace(home));
  t.defer(() => Promise.all([namespace(home), ...owned].map(api.remove)));
  const manifests = sharedPath("compat", "takeover", folder, "manifests.yaml");
  return { app: appOf(t, { name, env: { KAPP_NAMESPACE: home } }), api, create, items, owned, manifests };
}

/** Puts the recorded objects in the cluster. */
async function restore({ app, create, items, manifests }) {
  for (const item of items) await create(item);
  await until("all is ready", async () => (await app.plan(manifests)).rows.every(({ op }) => op));
}

async function takeOver({ app, api, owned, manifests }, { folder, deletes, exact, changes = [] }) {
  for (const flags of [[], ["--compat"]]) assert.deepEqual((await app.plan(manifests, ...flags)).changes, changes);
  assert.deepEqual((await app.plan(manifests, "--diff-against-last-applied=false")).changes, changes);
  const { rows } = await app.plan(manifests, "--diff-against-last-applied=false", "--compat");
  assert.deepEqual([...new Set(rows.map(({ kind }) => kind))].sort(), exact);
  assert.equal((await app.run("delete", "--diff-run")).rows.filter(({ op }) => op === "delete").length, deletes);

  if (folder === "versioned") {
    const larger = Deno.readTextFileSync(manifests).replace('"30"', '"40"');
    assert.deepEqual((await app.plan([larger])).changes, [
      "create ConfigMap/mailer-settings-ver-4",
      "update ConfigMap/mailer-index",
      "update Deployment/mailer",
    ]);
  }
  if (folder === "edited") {
    const { diff } = await app.plan(manifests);
    assert.deepEqual(
      diff.match(/(?<= )[-+] +(genre|replicas|dnsPolicy|sessionAffinity).*/g).map((line) => line.replace(/ +/, " "))
        .sort(),
      [
        "+ genre: jazz",
        "+ replicas: 1",
        "- genre: polka",
        "- replicas: 3",
      ],
    );
  }

  await app.deploy(manifests);
  await app.unchanged(manifests, "--compat");
  for (const item of owned) assert.deepEqual(marksOf(await api.get(item)), marksOf(item));
}

/** All that Carvel kapp reads from an object on its next deploy. */
function marksOf({ metadata: { name, labels, annotations }, spec }) {
  const marks = Object.entries(annotations).filter(([key]) => key.startsWith(K));
  return { name, labels, marks: Object.fromEntries(marks), selector: spec?.selector };
}

/** Deploys the manifests from nothing under the same label, and compares that with what Carvel kapp wrote. */
async function handBack({ app, api, create, items: [record], owned, manifests }, { folder, flags }) {
  await app.delete();
  const theirs = JSON.parse(record.data.spec);
  const blank = { labelKey: theirs.labelKey, labelValue: theirs.labelValue, usedGKs: [] };
  await create({ ...record, data: { spec: JSON.stringify(blank) } });
  const text = Deno.readTextFileSync(manifests);
  if (folder === "versioned") {
    await app.once([text.replace('"30"', '"10"').replace("password-b", "password-a")], ...flags);
    await app.once([text.replace('"30"', '"20"')], ...flags);
  }
  // The second deploy of this app added only its ConfigMap.
  if (folder === "fq-names") await app.once([text], ...flags, "--filter-kind=DaemonSet");
  await app.deploy([text], ...flags);

  for (const item of owned) {
    const [ours, expected] = [marksOf(await api.get(item)), marksOf(item)];
    // The hash covers the address that the server chose.
    if (/^\d/.test(item.spec?.clusterIP)) {
      for (const { marks } of [ours, expected]) delete marks[`${K}original-diff-md5`];
    }
    assert.deepEqual(ours, expected);
  }
  const stored = await api.get(record);
  const timeless = (json) => json.replace(/"(startedAt|finishedAt|lastChangeName)":"[^"]*"/g, "$1");
  assert.equal(timeless(stored.data.spec), timeless(record.data.spec));
  assert.deepEqual(stored.metadata.labels, record.metadata.labels);
  const change = await api.get(configMap(JSON.parse(stored.data.spec).lastChangeName));
  assert.equal(timeless(change.data.spec), timeless(JSON.stringify(theirs.lastChange)));
}

/** The fixtures' hashes cover what this version stores. Older ones add `creationTimestamp: null` to every template. */
const RECORDED_ON = "1.34";

clusterTest("apps that Carvel kapp deployed are taken over, and can be handed back", async (t) => {
  await Promise.all(FIXTURES.map((fixture) => {
    async function fn() {
      const opened = await open(t, fixture);
      await restore(opened);
      await takeOver(opened, fixture);
      for (const flags of [[], ["--compat"]]) await handBack(opened, { ...fixture, flags });
    }
    return t.step({ name: fixture.folder, fn, sanitizeOps: false, sanitizeResources: false, sanitizeExit: false });
  }));
}, { since: RECORDED_ON, ...needsShared("compat", "takeover") });

if (!isAtLeast(testedKubernetes(), RECORDED_ON)) {
  clusterTest("apps whose hashes come from another version of Kubernetes show only their real changes", async (t) => {
    await Promise.all(FIXTURES.map(async ({ changes = [], ...fixture }) => {
      const opened = await open(t, fixture);
      const { app, manifests } = opened;
      await restore(opened);
      assert.deepEqual((await app.plan(manifests)).changes, changes);
      await app.once(manifests);
      // A new hash gives a Deployment a new generation, so for a moment it is still listed as a wait.
      await until("nothing is awaited", async () => (await app.plan(manifests)).rows.every(({ op }) => op));
      await app.unchanged(manifests);
      await app.unchanged(manifests, "--compat");
    }));
  }, needsShared("compat", "takeover"));
}
