import assert from "node:assert/strict";
import { flagsOf } from "../../../lib/settings/command.ts";
import { parseCommandLine } from "../../../lib/cli/command_line.ts";
import { commandLineLayer, Flags, variableLayer } from "../../../lib/settings/resolve.ts";
import { lockHolder } from "../../../lib/cli/holder.ts";
import { inputSettings, planningSettings } from "../../../lib/cli/settings.ts";
import { COMPAT_SETTINGS, DELETE_DEFAULTS, DEPLOY_DEFAULTS } from "../../../lib/plan/settings.ts";

function flagsFor(line, env = {}) {
  const { command, given } = parseCommandLine(line.split(" "));
  return new Flags(flagsOf(command), [commandLineLayer(given), variableLayer(env)]);
}

function settingsFor(line, env = {}) {
  const flags = flagsFor(line, env);
  const settings = {
    ...DEPLOY_DEFAULTS,
    ...planningSettings(flags, { cluster: { namespace: "home" }, env }),
    ...inputSettings(flags),
  };
  return JSON.parse(JSON.stringify(settings));
}

const DEFAULTS = { ...DEPLOY_DEFAULTS, namespace: "home" };

Deno.test("without flags, every setting of the engine has its default", () => {
  assert.deepEqual(settingsFor("deploy"), DEFAULTS);
  const deleting = { ...DELETE_DEFAULTS, ...flagsFor("delete").settings() };
  assert.deepEqual(deleting, DELETE_DEFAULTS);
});

Deno.test("--compat changes only defaults", () => {
  assert.deepEqual(settingsFor("deploy --compat"), { ...DEFAULTS, ...COMPAT_SETTINGS });
  assert.deepEqual(settingsFor("deploy --compat=false", { KAPP_COMPAT: "1" }), DEFAULTS);
  assert.deepEqual(
    settingsFor("deploy --lock", { KAPP_COMPAT: "1", KAPP_VALIDATE: "strict" }),
    { ...DEFAULTS, ...COMPAT_SETTINGS, lock: true, validate: "strict" },
  );
});

Deno.test("the switches one by one equal --compat", () => {
  const switches = "--server-dry-run=false --validate=warn --foreign-fields=revert --apply-on-conflict=fail " +
    "--prune-order=first --dangerous-allow-cascade --label-scoping=always --wait-custom-resources=false " +
    "--wait-fail-fast=false --wait-explain=false --dangerous-allow-unlisted-kinds --lock=false --rollback-revisions=0";
  assert.deepEqual(settingsFor(`deploy ${switches}`), settingsFor("deploy --compat"));
});

const cases = [
  ["--allow-ns a", {}],
  ["--allow-check --allow-ns a,b --allow-cluster", {
    allow: { namespaces: ["a", "b"], allNamespaces: false, cluster: true },
  }],
  ["--labels a=1,b=", { recordLabels: { a: "1", b: "" } }],
  ["--map-ns a=b --into-ns c -n d", { mapNamespaces: { a: "b" }, intoNamespace: "c", namespace: "d" }],
  ["--preflight=", { preflight: [] }],
  ["--lock-timeout 2s --dangerous-take-lock", { lockTimeout: 2000, takeLock: true }],
  ["--orphan Secret/a --rollback-on-failure", { orphans: ["Secret/a"], rollbackOnFailure: true }],
];
for (const [flags, changed] of cases) {
  Deno.test(`deploy ${flags} reaches the engine`, () => {
    assert.deepEqual(settingsFor(`deploy ${flags}`), { ...DEFAULTS, ...changed });
  });
}

Deno.test("bad labels and mappings are refused", () => {
  for (const label of ["a", "=b", "a=b=c"]) assert.throws(() => settingsFor(`deploy --labels ${label}`), /'key=val'/);
  for (const pair of ["a", "a=", "=b"]) assert.throws(() => settingsFor(`deploy --map-ns ${pair}`), /'src-ns=dst-ns'/);
});

Deno.test("an empty variable is unset, and a bad one is named", () => {
  assert.equal(flagsFor("deploy", { KAPP_WAIT: "" }).get("wait"), true);
  assert.throws(() => flagsFor("deploy", { KAPP_WAIT: "maybe" }), /invalid value "maybe" for KAPP_WAIT/);
});

Deno.test("an empty --namespace falls through, but an empty --app does not", () => {
  const flags = flagsFor("deploy --namespace= --app=", { KAPP_NAMESPACE: "shop", KAPP_APP: "shop" });
  assert.deepEqual([flags.get("namespace"), flags.get("app")], ["shop", ""]);
});

Deno.test("tools diff does not take a context's name for its --context", () => {
  assert.equal(flagsFor("tools diff", { KAPP_CONTEXT: "prod", KAPP_DIFF_CONTEXT: "7" }).get("diff-context"), 7);
});

Deno.test("lockHolder() names the user, the process and the CI job", () => {
  assert.match(lockHolder({ USER: "ci" }), /^ci@.+ \(pid \d+\)$/);
  const github = { GITHUB_SERVER_URL: "https://git.example.com", GITHUB_REPOSITORY: "a/b", GITHUB_RUN_ID: "7" };
  assert.ok(lockHolder(github).endsWith(", https://git.example.com/a/b/actions/runs/7"));
});
