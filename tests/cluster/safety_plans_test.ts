// Plans that are saved now and applied later.
import assert from "node:assert/strict";
import { join } from "node:path";
import type { Plan } from "../../lib/plan/plan.ts";
import { decodePlan, encodePlan } from "../../lib/workflow/plan_file.ts";
import { viewPlan } from "../../lib/workflow/view.ts";
import { ROOT } from "../support/paths.ts";
import { appTest, everything, fails, type Others, summarise } from "./safety_helpers.ts";
import { annotated, APP_LABEL, configMap, deployment, secret, service, VERSIONED } from "./safety_objects.ts";

const FORMAT_1 = join(ROOT, "fixtures/cases/format_1.plan");
const FORMAT_1_ENCRYPTED = join(ROOT, "fixtures/cases/format_1_encrypted.plan");
const KEY = "key of the fixture";

const settings = (mode: string) => configMap("settings", { mode });
const [OLD, FRESH] = [configMap("old"), configMap("fresh")];
const [BEFORE, AFTER] = [[settings("slow"), OLD], [settings("fast"), FRESH]];

Deno.test("plan files of format 1 always open", async () => {
  for (const [path, key] of [[FORMAT_1, undefined], [FORMAT_1_ENCRYPTED, KEY]] as const) {
    const plan = await decodePlan(Deno.readFileSync(path), { key });
    assert.deepEqual(viewPlan(plan, { diffs: true }).changes.map(summarise), [
      "update ConfigMap/settings: data.mode",
      "create ConfigMap/fresh",
      "delete ConfigMap/old",
    ]);
  }
});

Deno.test("a plan file that is damaged, foreign, newer or under another key is refused", async () => {
  const [plain, sealed] = [Deno.readFileSync(FORMAT_1), Deno.readFileSync(FORMAT_1_ENCRYPTED)];
  const flipped = (bytes: Uint8Array, index: number) => bytes.with(index, bytes.at(index)! ^ 1);
  const text = (content: string) => new TextEncoder().encode(content);
  const rows: [Uint8Array, string | undefined, RegExp][] = [
    [text(""), undefined, /not a plan/],
    [text("kind: ConfigMap\n"), undefined, /not a plan/],
    [text('{"format":"kapp-plan","version":2}\n'), undefined, /format 2: upgrade/],
    [plain.slice(0, -1), undefined, /damaged/],
    [flipped(plain, -40), undefined, /damaged/],
    [plain, KEY, /not encrypted/],
    [sealed, undefined, /KAPP_PLAN_KEY is not set/],
    [sealed, "another key", /another KAPP_PLAN_KEY/],
    [sealed.slice(0, -1), KEY, /damaged/],
    [flipped(sealed, -40), KEY, /damaged/],
  ];
  for (const [bytes, key, words] of rows) await fails(decodePlan(bytes, { key }), words);
});

appTest("plan writes a private file, show needs no cluster, and apply needs no manifests", async (app, others, t) => {
  const password = "hushed-plan-phrase";
  const [manifests, file] = [t.write("app.yml", secret("login", { password })), t.write("shop.plan", "earlier")];
  const plan = ["plan", "-a", "shop", "-f", manifests, "--out"];
  const env = { KAPP_PLAN_KEY: KEY };

  const [plain, sealed] = await Promise.all([
    t.kapp([...plan, file], { env: { KUBECONFIG: app.proxy.kubeconfig } }),
    t.kapp([...plan, "sealed.plan"], { env }),
  ]);
  assert.deepEqual([plain.code, sealed.code, app.writes], [0, 0, []]);
  assert.match(plain.stderr, /Warning.*KAPP_PLAN_KEY/s);
  assert.equal(sealed.stderr, "");
  for (const path of [file, join(t.dir, "sealed.plan")]) assert.equal(Deno.statSync(path).mode! & 0o777, 0o600);
  Deno.removeSync(manifests);

  const [shown, keyless] = await Promise.all([
    t.kapp(["show", file, "-c"], { env: { KUBECONFIG: join(t.dir, "absent") } }),
    t.kapp(["apply", "sealed.plan"]),
  ]);
  assert.deepEqual([shown.code, keyless.code], [0, 1]);
  assert.match(shown.stdout, /password: <-- value not shown[^]*1 create/);
  assert.ok(!shown.stdout.includes(password));

  const applied = await t.kapp(["apply", "sealed.plan"], { env });
  assert.equal(applied.code, 0, applied.stderr);
  assert.deepEqual((await others.get(secret("login", {}))).data, { password: btoa(password) });
});

appTest("status and controllers' writes do not block a plan, and a second apply does nothing", async (app, others) => {
  const web = (image: string) => deployment("web", { container: { image } });
  await app.deploy([...BEFORE, web("example.test/app:1")], { wait: false });
  const after = [...AFTER, web("example.test/app:2")];
  const plan = await decodePlan(await encodePlan(await app.save(after)));
  await others.patch(web(""), { spec: { replicas: 2 } }, { manager: "autoscaler", subresource: "scale" });
  await others.patch(web(""), { status: { collisionCount: 1 } }, { manager: "controller", subresource: "status" });
  await others.patch(settings(""), { metadata: { annotations: { seen: "1" } } }, { manager: "controller" });
  await others.delete(OLD);

  await app.apply(plan);
  assert.deepEqual(await app.diff(after), []);
  assert.equal((await others.get(web(""))).spec.replicas, 2);

  assert.equal((await app.apply(plan)).changed, false);
  assert.deepEqual(app.writes, []);
});

const staleness: [string, (others: Others) => Promise<unknown>, RegExp][] = [
  [
    "a deploy",
    async (others) => (await others.app()).deploy([...BEFORE, service("web")]),
    /deployed by something else/,
  ],
  ["a delete of the app", async (others) => (await others.app()).delete(), /has been deleted since/],
  ["a hand edit", (others) => others.patch(settings(""), { data: { hotfix: "1" } }), /settings .*has been changed/],
  ["another value", (others) => others.patch(settings(""), { data: { mode: "safe" } }), /settings .*has been changed/],
  ["a deletion", (others) => others.delete(settings("")), /settings .*has been deleted/],
  ["a creation", (others) => others.create(configMap("fresh", { key: "theirs" })), /fresh .*has been created/],
  [
    "a takeover",
    (others) => others.patch(settings(""), { metadata: { labels: { [APP_LABEL]: "1" } } }),
    /already associated/,
  ],
];
for (const [what, meddle, words] of staleness) {
  appTest(`apply refuses before any write after ${what}`, async (app, others) => {
    await app.deploy(BEFORE);
    const plan = await app.save(AFTER);
    await meddle(others);
    await app.refuses(app.apply(plan), words);
  });
}

appTest("apply refuses a new app's plan once something else has deployed the app", async (app) => {
  const plan = await app.save(AFTER);
  await app.deploy([OLD]);
  await app.refuses(app.apply(plan), /deployed by something else/);
});

appTest("apply tells clusters apart, also without cluster-wide rights, and not by URL", async (app, others) => {
  const elsewhere = await decodePlan(Deno.readFileSync(FORMAT_1));
  await app.refuses(app.apply(elsewhere), /made for another cluster/);

  const limited = await others.app({ rules: everything(["*"]) });
  await limited.refuses(limited.apply(elsewhere), /made for another cluster/);
  const plan = await limited.save(AFTER);
  const { server, witnesses } = plan.cluster!;
  const twin: Plan = { ...plan, cluster: { server, witnesses: witnesses.map((one) => ({ ...one, uid: "other" })) } };
  await limited.refuses(limited.apply(twin), /made for another cluster/);

  assert.notEqual(app.proxy.server, server);
  await app.apply(plan);
  assert.ok(await others.has(FRESH));
});

for (const existing of [false, true]) {
  appTest(`a half-failed apply to ${existing ? "an" : "a new"} app can be run again`, async (app, others) => {
    const after = [...AFTER, annotated(secret("token", { key: "value" }), VERSIONED), service("web")];
    if (existing) await app.deploy(BEFORE);
    const plan = await app.save(after);
    const fault = { type: "refuse", status: 403, message: "not today" } as const;
    app.proxy.inject({ method: "POST", path: "/services", query: { dryRun: false }, times: 1, fault });

    await fails(app.apply(plan, { exitEarlyOnApplyError: false }), /not today/);
    assert.deepEqual([await others.has(FRESH), await others.has(OLD)], [true, existing]);
    await app.apply(plan);
    assert.deepEqual(await app.diff(after), []);
  });
}

appTest("a plan made with read-only rights and no sight of Secrets is applied by a deployer", async (app, others) => {
  const [reading] = everything(["get", "list"]);
  const planner = await others.app({ rules: [{ ...reading, resources: ["configmaps", "services", "deployments"] }] });
  const deployer = await others.app({ rules: everything(["*"]) });
  const version = (value: string) => [
    settings(value),
    secret("login", { value }),
    secret("steady", { key: "value" }),
    deployment("web", { spec: { replicas: 0 }, container: { args: [value] } }),
  ];
  await app.deploy([...version("one"), OLD]);
  const after = [...version("two"), secret("added", { key: "value" })];

  const invalid = await planner.save([...after, service("web", { ports: [{ port: 0 }] })]);
  await deployer.refuses(deployer.apply(invalid), /service\/web .*is invalid/);

  const plan = await planner.save(after);
  assert.match(planner.said, /Not compared.*secret\/login/);
  assert.match(planner.said, /Validation was skipped/);
  await deployer.apply(await decodePlan(await encodePlan(plan)));
  assert.deepEqual(deployer.writes.filter((write) => write.includes("steady")), []);
  assert.deepEqual(await app.diff(after), []);
});

appTest("a Secret that a read-only plan could not prune is pruned by the next deploy", async (app, others) => {
  const [reading] = everything(["get", "list"]);
  const planner = await others.app({ rules: [{ ...reading, resources: ["configmaps"] }] });
  await app.deploy([settings("slow"), secret("retired", {})]);

  const plan = await planner.save([settings("fast")]);
  assert.match(planner.said, /may be left unpruned/);
  await app.apply(plan);
  assert.deepEqual(await app.diff([settings("fast")]), ["delete Secret/retired"]);
});

appTest("a label: app's plan does not prune what a later deploy has updated", async (_app, others) => {
  const app = await others.app({ name: `label:team=${others.unique("team")}` });
  await app.deploy(BEFORE);
  const plan = await app.save([settings("slow")]);
  await app.deploy([settings("slow"), configMap("old", { key: "needed again" })]);
  await app.refuses(app.apply(plan), /configmap\/old .*has been deployed again/);
});
