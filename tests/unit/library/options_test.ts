import assert from "node:assert/strict";
import { inspect } from "node:util";
import { checkDeploy } from "../../../lib/library/check_options.ts";
import * as kapp from "../../../lib/mod.ts";

// Every call here is refused before a request, so no server is needed.
const kubeconfigYaml = JSON.stringify({
  "current-context": "test",
  contexts: [{ name: "test", context: { cluster: "test", user: "test", namespace: "shop" } }],
  clusters: [{ name: "test", cluster: { server: "https://cluster.invalid" } }],
  users: [{ name: "test", user: { token: "a-secret-token" } }],
});

/** Closed at once, so that a call which is wrongly accepted still dials nothing. */
async function closedConnection() {
  using cluster = await kapp.connect({ kubeconfigYaml });
  return cluster;
}

const valid = { app: "shop", objects: [] };
const refusals = [
  ["deploy", undefined, /options to be an object/],
  ["deploy", { ...valid, dryRun: true }, /'dryRun' is not an option/],
  ["deploy", { ...valid, constructor: true }, /'constructor' is not an option/],
  ["deploy", { ...valid, preview: "false" }, /'preview' must be true or false/],
  ["deploy", { ...valid, preview: null }, /'preview' must be/],
  ["deploy", { objects: [] }, /'app' must be a non-empty string/],
  ["deploy", { ...valid, namespace: "" }, /'namespace' must be the name of a namespace/],
  ["deploy", { ...valid, waitTimeout: "5m" }, /'waitTimeout' must be a number of milliseconds/],
  ["deploy", { ...valid, waitTimeout: NaN, lockTimeout: Infinity }, /'waitTimeout'[^]*'lockTimeout'/],
  ["deploy", { ...valid, rollbackRevisions: -1 }, /'rollbackRevisions' must be a whole number/],
  ["deploy", { ...valid, validate: "lax" }, /one of strict, warn, ignore/],
  ["deploy", { ...valid, labels: new Map([["team", "web"]]) }, /'labels' must be/],
  ["deploy", { ...valid, signal: new AbortController() }, /'signal' must be an AbortSignal/],
  ["deploy", { app: "shop", files: "k8s" }, /'files' must be an array/],
  ["deploy", { app: "shop", files: ["-"] }, /no standard input/],
  ["deploy", { app: "shop", allowEmpty: true }, /at least one of the options 'files', 'yaml' and 'objects'/],
  ["deploy", { app: "shop", yaml: "a: [" }, /option 'yaml'/],
  ["deploy", { app: "shop", objects: [undefined] }, /option 'objects' doc 1/],
  ["plan", { ...valid, preview: true, dryRun: true }, /'preview' is not an option[^]*'dryRun' is not an option/],
  ["deploy", { ...valid, allowUnlistedKinds: true }, /'allowUnlistedKinds' is not an option/],
  ["deploy", { ...valid, applyConcurrency: 0 }, /'applyConcurrency' must be a whole number from 1/],
  ["deploy", { ...valid, preflight: ["All"] }, /'preflight.0' must be one of PermissionValidation/],
  ["deploy", { ...valid, allowOnly: { clusters: true } }, /'allowOnly.clusters' is not an option/],
  ["deleteApp", { app: "shop", filter: { kinds: undefined } }, /'filter' must have a condition/],
  ["deleteApp", { app: "shop", filter: { or: [{ names: [] }] } }, /'filter.or.0.names' must not be empty/],
  ["deleteApp", { app: "shop", filter: { not: { kind: ["Pod"] } } }, /'filter.not.kind' is not an option/],
  ["deleteApp", { app: "shop", filter: { labels: ["=="] } }, /label selector/],
  ["deleteApp", { app: "shop", changeFilter: { ops: ["add"] } }, /'changeFilter.ops.0' must be one of create/],
  ["deleteApp", { app: "shop", onConflict: "fail" }, /'onConflict' is not an option/],
  ["rollback", { app: "shop", filter: { kinds: ["Pod"] } }, /'filter' is not an option/],
  ["history", { app: "shop", scopeToKnownNamespaces: true }, /is not an option/],
  ["deleteApp", { app: "shop", files: [] }, /'files' is not an option/],
  ["rollback", { app: "shop", to: "" }, /'to' must be a non-empty string/],
  ["listApps", { namespace: "shop", allNamespaces: true }, /exclude each other/],
  ["listApps", { labels: { team: "a,b=c" } }, /'labels.team' must be/],
  ["drift", {}, /'app' must be/],
];
for (const [name, options, message] of refusals) {
  Deno.test(`${name}() refuses ${inspect(options, { breakLength: Infinity, depth: 1, compact: true })}`, async () => {
    await assert.rejects(kapp[name](await closedConnection(), options), { name: "InputError", message });
  });
}

Deno.test("connect() does not fall back on the process's environment, nor ignore an option", async () => {
  await assert.rejects(kapp.connect({}), /one of the options 'env', 'kubeconfig' and 'kubeconfigYaml'/);
  await assert.rejects(kapp.connect({ env: {} }), /no configuration has been provided/);
  await assert.rejects(kapp.connect({ kubeconfigYaml, context: "other" }), kapp.InputError);
});

Deno.test("a connection shows its server and namespace, and no credential", async () => {
  const cluster = await closedConnection();
  assert.deepEqual([cluster.server, cluster.namespace], ["https://cluster.invalid", "shop"]);
  assert.doesNotMatch(inspect(cluster, { depth: null, showHidden: true }), /a-secret-token/);
});

Deno.test("only the library's own handles are accepted", async () => {
  const cluster = await closedConnection();
  await assert.rejects(kapp.deploy({ ...cluster }, valid), /a connection from connect/);
  assert.throws(() => kapp.apply(cluster, { app: {}, changes: [] }), /a plan from plan/);
  await assert.rejects(kapp.loadPlan("text"), kapp.InputError);
  await assert.rejects(kapp.loadPlan(new Uint8Array(8)), kapp.InputError);
});

Deno.test("a refusal quotes no value", async () => {
  const secret = "a-secret-value";
  const names = ["wait", "waitTimeout", "maxChanges", "validate", "files", "labels", "filter", "signal", "onEvent"];
  const options = { ...valid, ...Object.fromEntries(names.map((name) => [name, secret])), namespace: `${secret}!` };
  const { message } = await kapp.deploy(await closedConnection(), options).catch((error) => error);
  assert.equal(message.match(/must be/g).length, names.length + 1);
  assert.ok(!message.includes(secret), message);
});

Deno.test("an inherited option, a getter and a key such as 'prototype' all count", () => {
  const labels = { prototype: "yes", constructor: "no" };
  const defaults = {
    preview: true,
    get filter() {
      return Object.create({ names: ["a"] });
    },
  };
  const given = Object.assign(Object.create(defaults), { app: "shop", labels, mapNamespaces: { prototype: "b" } });
  assert.deepEqual(checkDeploy(given), {
    app: "shop",
    preview: true,
    filter: { names: ["a"] },
    labels,
    mapNamespaces: { prototype: "b" },
  });
});
