// Plans that are saved now and applied later.
import assert from "node:assert/strict";
import { join } from "node:path";
import { decodePlans } from "../../lib/formats/plan_file.ts";
import type { Plan } from "../../lib/model/plan.ts";
import type { Api } from "../support/api.ts";
import type { TestContext } from "../support/cluster.ts";
import { annotated, APP_LABEL, configMap, deployment, plainService, secret, VERSIONED } from "../support/manifests.ts";
import { ROOT } from "../support/paths.ts";
import { appTest, everything, fails, newApp, summarise, throughFile, viewPlan } from "../support/workflow.ts";

const FORMAT_1 = join(ROOT, "fixtures/cases/format_1.plan");
const FORMAT_1_ENCRYPTED = join(ROOT, "fixtures/cases/format_1_encrypted.plan");
const KEY = "key of the fixture";

const settings = (mode: string) => configMap("settings", { data: { mode } });
const [OLD, FRESH] = [configMap("old"), configMap("fresh")];
const [BEFORE, AFTER] = [[settings("slow"), OLD], [settings("fast"), FRESH]];

Deno.test("plan files of format 1 always open", async () => {
  for (const [path, key] of [[FORMAT_1, undefined], [FORMAT_1_ENCRYPTED, KEY]] as const) {
    const [plan] = await decodePlans(Deno.readFileSync(path), { key });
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
    [text('{"format":"kapp-plan","version":3}\n'), undefined, /format 3: upgrade/],
    [plain.slice(0, -1), undefined, /damaged/],
    [flipped(plain, -40), undefined, /damaged/],
    [plain, KEY, /not encrypted/],
    [sealed, undefined, /KAPP_PLAN_KEY is not set/],
    [sealed, "another key", /another KAPP_PLAN_KEY/],
    [sealed.slice(0, -1), KEY, /damaged/],
    [flipped(sealed, -40), KEY, /damaged/],
  ];
  for (const [bytes, key, words] of rows) await fails(decodePlans(bytes, { key }), words);
});

appTest("plan writes a private file, show needs no cluster, and apply needs no manifests", async (app, api, t) => {
  const password = "hushed-plan-phrase";
  const [manifests, file] = [
    t.write("app.yml", secret("login", { stringData: { password } })),
    t.write("shop.plan", "earlier"),
  ];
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
  assert.deepEqual((await api.get(secret("login"))).data, { password: btoa(password) });
});

appTest("status and controllers' writes do not block a plan, and a second apply does nothing", async (app, api) => {
  const web = (image: string) => deployment("web", { container: { image } });
  await app.deploy([...BEFORE, web("shop:1")], { wait: false });
  const after = [...AFTER, web("shop:2")];
  const plan = await throughFile(await app.save(after));
  await api.edit(web(""), { spec: { replicas: 2 } }, { manager: "autoscaler", subresource: "scale" });
  await api.edit(web(""), { status: { collisionCount: 1 } }, { manager: "controller", subresource: "status" });
  await api.edit(settings(""), { metadata: { annotations: { seen: "1" } } }, { manager: "controller" });
  await api.remove(OLD);

  await app.apply(plan);
  assert.deepEqual(await app.diff(after), []);
  assert.equal((await api.get(web(""))).spec.replicas, 2);

  assert.equal((await app.apply(plan)).changed, false);
  assert.deepEqual(app.writes, []);
});

const staleness: [string, (api: Api, t: TestContext) => Promise<unknown>, RegExp][] = [
  [
    "a deploy",
    async (_api, t) => (await newApp(t)).deploy([...BEFORE, plainService("web")]),
    /deployed by something else/,
  ],
  ["a delete of the app", async (_api, t) => (await newApp(t)).delete(), /has been deleted since/],
  ["a hand edit", (api) => api.edit(settings(""), { data: { hotfix: "1" } }), /settings .*has been changed/],
  ["another value", (api) => api.edit(settings(""), { data: { mode: "safe" } }), /settings .*has been changed/],
  ["a deletion", (api) => api.remove(settings("")), /settings .*has been deleted/],
  ["a creation", (api) => api.create(configMap("fresh", { data: { key: "theirs" } })), /fresh .*has been created/],
  [
    "a takeover",
    (api) => api.edit(settings(""), { metadata: { labels: { [APP_LABEL]: "1" } } }),
    /already associated/,
  ],
];
for (const [what, meddle, words] of staleness) {
  appTest(`apply refuses before any write after ${what}`, async (app, api, t) => {
    await app.deploy(BEFORE);
    const plan = await app.save(AFTER);
    await meddle(api, t);
    await app.refuses(app.apply(plan), words);
  });
}

appTest("apply refuses a new app's plan once something else has deployed the app", async (app) => {
  const plan = await app.save(AFTER);
  await app.deploy([OLD]);
  await app.refuses(app.apply(plan), /deployed by something else/);
});

appTest("apply tells clusters apart, also without cluster-wide rights, and not by URL", async (app, api, t) => {
  const [elsewhere] = await decodePlans(Deno.readFileSync(FORMAT_1));
  await app.refuses(app.apply(elsewhere), /made for another cluster/);

  const limited = await newApp(t, { rules: everything(["*"]) });
  await limited.refuses(limited.apply(elsewhere), /made for another cluster/);
  const plan = await limited.save(AFTER);
  const { server, witnesses } = plan.cluster!;
  const twin: Plan = { ...plan, cluster: { server, witnesses: witnesses.map((one) => ({ ...one, uid: "other" })) } };
  await limited.refuses(limited.apply(twin), /made for another cluster/);

  assert.notEqual(app.proxy.server, server);
  await app.apply(plan);
  assert.ok(await api.has(FRESH));
});

for (const existing of [false, true]) {
  appTest(`a half-failed apply to ${existing ? "an" : "a new"} app can be run again`, async (app, api) => {
    const after = [
      ...AFTER,
      annotated(secret("token", { stringData: { key: "value" } }), VERSIONED),
      plainService("web"),
    ];
    if (existing) await app.deploy(BEFORE);
    const plan = await app.save(after);
    const fault = { type: "refuse", status: 403, message: "not today" } as const;
    app.proxy.inject({ method: "POST", path: "/services", query: { dryRun: false }, times: 1, fault });

    await fails(app.apply(plan, { exitEarlyOnApplyError: false }), /not today/);
    assert.deepEqual([await api.has(FRESH), await api.has(OLD)], [true, existing]);
    await app.apply(plan);
    assert.deepEqual(await app.diff(after), []);
  });
}

appTest("a plan made with read-only rights and no sight of Secrets is applied by a deployer", async (app, _api, t) => {
  const [reading] = everything(["get", "list"]);
  const planner = await newApp(t, { rules: [{ ...reading, resources: ["configmaps", "services", "deployments"] }] });
  const deployer = await newApp(t, { rules: everything(["*"]) });
  const version = (value: string) => [
    settings(value),
    secret("login", { stringData: { value } }),
    secret("steady", { stringData: { key: "value" } }),
    deployment("web", { spec: { replicas: 0 }, container: { args: [value] } }),
  ];
  await app.deploy([...version("one"), OLD]);
  const after = [...version("two"), secret("added", { stringData: { key: "value" } })];

  const invalid = await planner.save([...after, plainService("web", { ports: [{ port: 0 }] })]);
  await deployer.refuses(deployer.apply(invalid), /service\/web .*is invalid/);

  const plan = await planner.save(after);
  assert.match(planner.said, /Not compared.*secret\/login/);
  assert.match(planner.said, /Validation was skipped/);
  await deployer.apply(await throughFile(plan));
  assert.deepEqual(deployer.writes.filter((write) => write.includes("steady")), []);
  assert.deepEqual(await app.diff(after), []);
});

appTest("a Secret that a read-only plan could not prune is pruned by the next deploy", async (app, _api, t) => {
  const [reading] = everything(["get", "list"]);
  const planner = await newApp(t, { rules: [{ ...reading, resources: ["configmaps"] }] });
  await app.deploy([settings("slow"), secret("retired")]);

  const plan = await planner.save([settings("fast")]);
  assert.match(planner.said, /may be left unpruned/);
  await app.apply(plan);
  assert.deepEqual(await app.diff([settings("fast")]), ["delete Secret/retired"]);
});

appTest("a label: app's plan does not prune what a later deploy has updated", async (_app, api, t) => {
  const app = await newApp(t, { name: `label:team=${api.unique("team")}` });
  await app.deploy(BEFORE);
  const plan = await app.save([settings("slow")]);
  await app.deploy([settings("slow"), configMap("old", { data: { key: "needed again" } })]);
  await app.refuses(app.apply(plan), /configmap\/old .*has been deployed again/);
});
