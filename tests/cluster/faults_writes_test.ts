// Every write of an install, an update and a delete goes wrong once: the app's objects, its record and its history.
import assert from "node:assert/strict";
import { isWrite } from "../../scripts/sandbox/fault_rules.ts";
import {
  annotated,
  APP_LABEL,
  configMap,
  manifest,
  plainService,
  REPLACEABLE,
  VERSIONED,
  withMetadata,
} from "../support/manifests.ts";
import { appTest } from "../support/workflow.ts";

const released = annotated(configMap("released"), { "kapp.k14s.io/delete-strategy": "orphan" });
const generated = withMetadata(configMap(undefined), { generateName: "generated-" });

const revision = (value) => [
  configMap("updated", { data: { value } }),
  annotated(configMap("versioned", { data: { value } }), VERSIONED),
  annotated({ ...configMap("frozen", { data: { value } }), immutable: true }, REPLACEABLE),
  plainService("web", { ports: [{ name: value, port: 80 }] }),
  ...value === "old" ? [manifest("v1 ServiceAccount", "pruned"), configMap("pruned"), released, generated] : [],
];

/** Gives the fault to the first attempt at each write. A second attempt has the same method, path, name and content. */
function firstAttempts(fault) {
  const seen = new Set();
  return (request) => {
    const { metadata, data, spec } = JSON.parse(request.body || "{}");
    const write = JSON.stringify([request.method, request.path, metadata?.name, data, spec]);
    if (seen.has(write)) return undefined;
    seen.add(write);
    return fault;
  };
}

const approved = { confirm: () => Promise.resolve() };
const cases = [
  ["is cut after the server has acted", { type: "cut", when: "after" }, {}],
  ["is cut after the server has acted, in an approved run", { type: "cut", when: "after" }, approved],
  ["is cut before the server has it", { type: "cut", when: "before" }, { onConflict: "fail" }],
  ["gets a 504 although the server has acted", { type: "refuse", status: 504, when: "after" }, { onConflict: "fail" }],
  ["gets a 500", { type: "refuse", status: 500 }, approved],
  ["gets a 429", { type: "refuse", status: 429 }, {}],
];

for (const [name, fault, given] of cases) {
  appTest(`an app's life goes as usual when each write ${name}`, async (app, api) => {
    // One write at a time, so that a cut hits only the write that it is meant for.
    const options = { ...given, applyConcurrency: 1, maxChanges: 1 };
    const maps = async (selector) => await api.list("v1 ConfigMap", selector);
    const contents = async () =>
      (await maps(APP_LABEL)).map(({ metadata, data }) =>
        `${metadata.generateName ?? metadata.name} ${data?.value ?? ""}`.trim()
      );
    async function troubled(run) {
      const rule = app.proxy.inject({ match: isWrite, fault: firstAttempts(fault) });
      await run();
      rule.remove();
      assert.ok(rule.hits >= 8, `${rule.hits} writes were hit`);
      return app.emitted("warning").map(({ text }) => text);
    }

    const warnings = await troubled(() => app.deploy(revision("old"), options));
    assert.deepEqual(await contents(), [
      "frozen old",
      "generated-",
      "pruned",
      "released",
      "updated old",
      "versioned-ver-1 old",
    ]);

    warnings.push(...await troubled(() => app.deploy(revision("new"), options)));
    assert.deepEqual(await contents(), ["frozen new", "updated new", "versioned-ver-1 old", "versioned-ver-2 new"]);
    assert.deepEqual(await app.diff(revision("new")), []);
    const { lastChange, lock } = await api.record();
    assert.deepEqual([lastChange.successful, lock], [true, undefined]);
    const changes = await maps("kapp.k14s.io/is-app-change");
    assert.deepEqual(changes.map(({ data }) => JSON.parse(data.spec).successful), [true]);
    assert.equal((await api.list("v1 Secret")).length, 1, "one revision is kept");

    warnings.push(...await troubled(() => app.delete(options)));
    assert.deepEqual((await maps()).map(({ metadata }) => metadata.name), ["kube-root-ca.crt", "released"]);
    assert.deepEqual(await api.list("v1 Service"), []);
    assert.deepEqual(warnings, []);
  });
}
