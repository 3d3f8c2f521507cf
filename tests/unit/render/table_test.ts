import assert from "node:assert/strict";
import { appsTable, historyTable } from "../../../lib/render/app_tables.ts";
import { changesTable } from "../../../lib/render/changes_table.ts";
import { age, clockTime, debugLine } from "../../../lib/render/clock.ts";
import { configMapsTable, labelsTable, serviceAccountsTable } from "../../../lib/render/content_tables.ts";
import { printRaw, resourcesTable, resourceStatusTable, treeTable } from "../../../lib/render/resource_tables.ts";
import { printStatus } from "../../../lib/render/status.ts";
import { checkColumns } from "../../../lib/render/table.ts";
import { configMap, printed, ref, tableRows, tableText } from "./capture.ts";

const now = Date.parse("2030-01-01T00:00:00Z");

const sample = {
  title: "Pets",
  noun: "pets",
  columns: [{ key: "home" }, { key: "pet_name" }, { key: "chip", hidden: true }, { key: "note", header: "N" }],
  rows: [
    { home: "yard", pet_name: "rex", note: { text: "ok", style: "green" } },
    { home: "attic", pet_name: "tom", chip: "7", note: "one\r\ntwo" },
    { home: "attic", pet_name: "bo" },
  ],
  notes: ["N: Note"],
  sortBy: 2,
};

const layouts = [
  [
    "decorated",
    {},
    "Pets\n\nHome   Pet name  N  \nattic  bo        -  \n^      tom       one  \n                 two  \n" +
    "yard   rex       ok  \n\nN: Note\n\n3 pets\n",
  ],
  ["piped", { mode: "piped" }, "attic\tbo \t-\t\nattic\ttom\tone\t\n     \t   \ttwo\t\nyard \trex\tok\t\n"],
  ["by --column, in its own order", { mode: "piped", columns: ["chip", "Pet-Name"] }, "bo \t-\t\ntom\t7\t\nrex\t-\t\n"],
  ["in colour", { mode: "piped", colour: true, columns: ["note"] }, "-\t\none\t\ntwo\t\n\x1b[32mok\x1b[0m\t\n"],
];
for (const [name, options, expected] of layouts) {
  Deno.test(`a table is laid out ${name}`, async () => assert.equal(await tableText(sample, options), expected));
}

Deno.test("a table is aligned by display width, and keeps its place while the width tables load", async () => {
  const rows = ["日本", "cafe\u0301", "a\x07"].map((home) => ({ home, pet_name: "x" }));
  const { stdout } = await printed((output) => {
    output.table({ ...sample, rows, sortBy: 0 });
    output.block("after\n");
  }, { mode: "piped", columns: ["home", "pet_name"] });
  assert.equal(stdout, "日本 \tx\t\ncafe\u0301 \tx\t\na\\x07\tx\t\n\nafter\n");
});

Deno.test("checkColumns() names the columns that exist", () => {
  assert.throws(() => checkColumns(sample.columns, ["N"]), /Unknown column 'N'.*home, pet_name, chip, note/);
});

Deno.test("age() gives one unit, rounded down", () => {
  const ages = [-2, -1, 59, 119, 86399, 364 * 86400, 800 * 86400]
    .map((seconds) => age(new Date(now - seconds * 1000).toISOString(), now));
  assert.deepEqual(ages, ["<invalid>", "0s", "59s", "1m", "23h", "364d", "2y"]);
  assert.equal(age(undefined, now), "");
});

Deno.test("the clock has twelve hours", () => {
  const at = (hour) => new Date(2030, 0, 1, hour, 5, 9).getTime();
  assert.deepEqual([0, 4, 12, 23].map(at).map(clockTime), ["12:05:09AM", "4:05:09AM", "12:05:09PM", "11:05:09PM"]);
  assert.equal(debugLine("x", at(4)), "04:05:09AM: debug: x");
});

Deno.test("changesTable() spells out strategies, wraps reasons and counts every term", async () => {
  const reason = `Failed with ${"x".repeat(40)} and then thirty-five more characters`;
  const table = changesTable([
    { ref: ref("b"), op: "update", wait: "reconcile", strategy: "fallback-on-replace" },
    { ref: ref("c"), op: "create", wait: "noop", strategy: "orphan" },
    { ref: ref("a"), op: "noop", wait: "delete", strategy: "", readiness: { state: "failed", reason } },
  ], now);
  assert.deepEqual(await tableRows(table, ["name", "op", "op_strategy", "reconcile_info", "wait_to"]), [
    ["a", "", "", `Failed with\n${"x".repeat(40)}\nand then thirty-five more\ncharacters`, "delete"],
    ["b", "update", "fallback on replace", "", "reconcile"],
    ["c", "create", "???", "", ""],
  ]);
  assert.deepEqual(table.notes, [
    "Op:      1 create, 0 delete, 1 update, 1 noop, 0 exists",
    "Wait to: 1 reconcile, 1 delete, 1 noop",
  ]);
});

function owned(name, ownerName, owner = "cluster") {
  const ownerReferences = [{ uid: "absent" }, { uid: ownerName }];
  const labels = { "kapp.k14s.io/association": "v1.x" };
  return { resource: configMap({}, { name, uid: name, ownerReferences, labels }), owner };
}

Deno.test("treeTable() puts children under their owners, and survives a ring", async () => {
  const items = [owned("leaf", "mid"), owned("stray", "none"), owned("mid", "top"), owned("top", "none", "kapp")];
  const names = async (items) => (await tableRows(treeTable(items, { source: "x", now }), ["name"])).flat();
  assert.deepEqual(await names(items), ["top", " L stray", " L mid", " L.. leaf"]);
  assert.deepEqual(await names([owned("a", "b"), owned("b", "a")]), [" L b", " L a"]);
});

Deno.test("resourcesTable() gives a state only to documents that came from a cluster", async () => {
  const items = [{ resource: configMap({}, { uid: "1" }) }, { resource: configMap({}, { name: "plain" }) }];
  const table = resourcesTable(items, { source: "stdin", now, sort: false });
  assert.deepEqual(await tableRows(table, ["name", "reconcile_state"]), [["web", "ok"], ["plain", ""]]);
});

Deno.test("resourceStatusTable() is transposed", async () => {
  const items = [{ resource: { ...configMap({}), status: { a: 1, b: 2 } } }, {
    resource: configMap({}, { name: "z" }),
  }];
  assert.equal(
    await tableText(resourceStatusTable(items, { source: "app 'x'" }), { columns: ["name", "status"] }),
    "Resources in app 'x'\n\nName    web  \nStatus  a: 1  \n        b: 2  \n\nName    z  \nStatus  -  \n\n2 resources\n",
  );
});

Deno.test("printRaw() hides managedFields unless they are asked for", async () => {
  const resources = [configMap({}, { managedFields: [{ manager: "kapp" }] })];
  const { stdout } = await printed((output) => printRaw(output, resources));
  assert.equal(stdout, "---\napiVersion: v1\ndata: {}\nkind: ConfigMap\nmetadata:\n  name: web\n");
  assert.match((await printed((output) => printRaw(output, resources, { managedFields: true }))).stdout, /manager/);
});

Deno.test("appsTable() breaks a long list of namespaces", async () => {
  const [a, b, c] = ["a", "b", "c"].map((letter) => letter.repeat(20));
  const apps = [{ name: "x", namespace: "n", label: "l", lastChange: { namespaces: [c, a, "d", b] } }];
  assert.deepEqual(await tableRows(appsTable(apps, { now }), ["namespaces"]), [[`${a},${b},\n${c},d`]]);
});

Deno.test("historyTable() is newest first, to the fraction of a second", async () => {
  const entry = (name, startedAt) => ({ name, startedAt, description: "", namespaces: [], restorable: name === "b" });
  const entries = [entry("a", "2030-01-01T00:00:00.1Z"), entry("b", "2030-01-01T00:00:00.123456789Z")];
  const table = historyTable(entries, { restorable: true });
  assert.deepEqual(await tableRows(table, ["name", "restorable", "started_at"]), [
    ["b", "true", "2030-01-01T00:00:00Z"],
    ["a", "false", "2030-01-01T00:00:00Z"],
  ]);
  assert.match(await tableText(table), /Restorable/);
  assert.doesNotMatch(await tableText(historyTable(entries, { restorable: false })), /Restorable/);
});

Deno.test("configMapsTable() has a blank row for an empty ConfigMap", async () => {
  const table = configMapsTable([configMap({ b: "2", a: "1" }), configMap({}, { name: "bare" })], { values: true });
  assert.deepEqual(await tableRows(table, ["key", "value"]), [["", ""], ["a", "1"], ["b", "2"]]);
});

Deno.test("serviceAccountsTable() joins what matches and pads the rest", async () => {
  const rbac = (kind, name, rest) => ({
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind,
    metadata: { name },
    ...rest,
  });
  const account = (name) => ({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name, namespace: "n" } });
  const subjects = [{ kind: "ServiceAccount", name: "bot", namespace: "n" }];
  const table = serviceAccountsTable([
    account("bot"),
    account("idle"),
    rbac("ClusterRole", "view"),
    rbac("ClusterRole", "spare"),
    rbac("ClusterRoleBinding", "views", { subjects, roleRef: { kind: "ClusterRole", name: "view" } }),
  ]);
  assert.deepEqual(await tableRows(table, ["binding", "name", "role"]), [
    ["?", "?", "spare"],
    ["views", "bot", "view"],
    ["?", "idle", "?"],
  ]);
});

Deno.test("labelsTable() counts by key or by value", async () => {
  const resources = [{ tier: "a" }, { tier: "a" }, { tier: "b" }, { tier: "b", kapp: "" }, {}]
    .map((labels) => configMap({}, { labels }));
  const rows = (values) => tableRows(labelsTable(resources, { accessor: "labels", values }));
  assert.deepEqual(await rows(false), [["", "0"], ["tier", "3"]]);
  assert.deepEqual(await rows(true), [["tier", "2", "a"], ["tier", "1", "b"]]);
});

Deno.test("printStatus() gives the verdict and the causes, even when piped", async () => {
  const example = { kind: "Pod", namespace: "shop", name: "web-1" };
  const causes = [{ reason: "FailedMount", message: "no such secret", count: 3, example }];
  const problems = [{ ref: ref("web", "Pod"), readiness: { state: "waiting", reason: "Pending" }, causes }];
  const status = { app: { name: "x", namespace: "shop" }, health: "progressing", total: 4, problems };
  const { stdout } = await printed((output) => printStatus(output, status, { now }), { mode: "piped" });
  assert.match(stdout, /^App 'x' \(namespace: shop\): progressing, 3 of 4 resources ready\n/);
  assert.match(stdout, /web\tPod\tongoing\tPending\t\n.*\^ .*no such secret/);
});
