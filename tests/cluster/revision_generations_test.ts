// Replacing a revision, and what readers see meanwhile.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { requireRecord } from "../../lib/app/app.ts";
import { listPast, loadRevision, replaceRevision } from "../../lib/app/revisions.ts";
import { connect } from "../../lib/kube/connect.ts";
import { clusterTest } from "../support/cluster.ts";
import { apiOf } from "../support/api.ts";
import { appOf, kapp } from "../support/command.ts";
import { secret } from "../support/manifests.ts";
import { revisionSecrets, settings } from "./revision_helpers.ts";

/** Needs two Secrets. */
const LARGE = createHash("shake256", { outputLength: 1_100_000 }).update("").digest("base64");

/** Deploys once. The revisions that `replace` stores are told apart by their one manifest's `source`. */
async function deployed(t) {
  const app = appOf(t);
  await app.once([settings("blue")]);
  const proxy = await t.proxy();
  const cluster = await connect({ env: { KUBECONFIG: proxy.kubeconfig } });
  t.defer(() => cluster.close());
  const record = await requireRecord(cluster, { name: "shop", namespace: t.namespace }, {});
  const past = () => listPast(cluster, record, {});
  const [change] = (await past()).changes;
  const list = async () => (await past()).revisions.get(change.name);
  const first = await loadRevision(cluster, await list(), {});
  return {
    app,
    proxy,
    list,
    read: async (stored) => (await loadRevision(cluster, stored ?? await list(), {})).manifests[0].origin.source,
    replace: async (source, stored) => {
      const manifests = [{ ...first.manifests[0], origin: { source, document: 1 } }];
      return replaceRevision(cluster, { ...first, manifests }, { record, change, stored: stored ?? await list() });
    },
    names: async () => (await revisionSecrets(t)).map(({ metadata }) => metadata.name.slice(change.name.length)).sort(),
  };
}

const FORBIDDEN = { type: "refuse", status: 403 };

clusterTest("a change has a whole revision wherever its replacement stops, and leftovers go", async (t) => {
  const { app, proxy, read, replace, names } = await deployed(t);
  await replace("one");
  assert.deepEqual([await names(), await read()], [[".revision-1.0"], "one"]);

  proxy.inject({ method: "POST", path: "/secrets", skip: 1, times: 1, fault: FORBIDDEN });
  await assert.rejects(replace(LARGE));
  assert.deepEqual([await names(), await read()], [[".revision-1.0", ".revision-2.0"], "one"]);

  proxy.inject({ method: "DELETE", path: /revision-1\.0/, times: 1, fault: FORBIDDEN });
  await assert.rejects(replace("three"), /Deleting the Secrets/);
  assert.ok((await names()).includes(".revision-1.0"));
  assert.equal(await read(), "three");

  await app.delete();
  assert.deepEqual(await names(), []);
});

clusterTest("a replacement survives a lost answer, misleads no reader, and is never dropped silently", async (t) => {
  const { proxy, list, read, replace, names } = await deployed(t);
  const outdated = await list();
  const cut = proxy.inject({ method: "POST", path: "/secrets", times: 1, fault: { type: "cut", when: "after" } });
  await replace("one");
  assert.deepEqual([cut.hits, await read(outdated)], [1, "one"]);

  await assert.rejects(replace("rival", outdated), /Another run has replaced/);
  assert.deepEqual([await names(), await read()], [[".revision-1.0"], "one"]);

  await apiOf(t).remove(secret((await list()).parts[0].metadata.name));
  await assert.rejects(read(outdated), /is no longer stored/);
});

clusterTest("a revision that lacks its fields is reported, and stops neither deploy nor delete", async (t) => {
  const [app, api] = [appOf(t), apiOf(t)];
  await app.once([settings("blue")]);
  const [{ metadata: { name, labels, annotations }, type }] = await revisionSecrets(t);
  await api.remove(secret(name));
  const data = { revision: gzipSync('{"version":1}').toString("base64") };
  await api.create(secret(name, { meta: { labels, annotations }, type, data }));

  const { code, text } = await kapp(t, ["drift", "-a", "shop"]);
  assert.equal(code, 1);
  assert.match(text, /The revision of change '.*' is damaged: manifests is missing/);
  await app.once([settings("green")], "--patch", "-c");
  await app.run("delete", "-c", "-y");
  assert.deepEqual(await api.names("v1 Secret", ""), []);
});
