// deno-lint-ignore-file no-explicit-any
// Takes a program through every kind of JSON that it gives, and notes the shapes.
import assert from "node:assert/strict";
import type { TestContext } from "../support/cluster.ts";
import { type Facts, note, shapeOf } from "./facts.ts";
import { type Program, type Runner, runner } from "./program.ts";

type Tour = { t: TestContext; kapp: Runner; facts: Facts };

const object = (kind: string, name: string, rest = {}) => ({ apiVersion: "v1", kind, metadata: { name }, ...rest });
const settings = (colour: string) => object("ConfigMap", "settings", { data: { colour } });

function deployment(name: string, script: string) {
  const metadata = { labels: { app: name }, annotations: { "kapp.k14s.io/deploy-logs": "" } };
  const spec = { terminationGracePeriodSeconds: 0, containers: [{ name, image: name, command: ["sh", "-c", script] }] };
  return object("Deployment", name, {
    apiVersion: "apps/v1",
    spec: { selector: { matchLabels: metadata.labels }, template: { metadata, spec } },
  });
}

export async function outputFacts(t: TestContext, program: Program): Promise<Facts> {
  const tour = { t, kapp: runner(t, program), facts: {} };
  const steady = [deployment("web", "echo hello"), object("ServiceAccount", "web")];
  t.write("blue.yml", [settings("blue"), ...steady]);
  t.write("green.yml", [settings("green"), ...steady]);
  t.write("crash.yml", deployment("crash", "echo failing; exit 3"));
  t.write("group/one/app.yml", object("ConfigMap", "grouped"));

  await Promise.all([
    changeShop(tour),
    events(tour, "deploy -a crash -f crash.yml -y --wait-check-interval 100ms", { code: 1 }),
  ]);
  await editByHand(t, "red");
  await Promise.all([readTables(tour), readRoutes(tour), callLibrary(tour, program)]);
  await Promise.all([
    tables(tour, "rollback -a shop -y --validate warn").then(() => tables(tour, "app-change gc -a shop --max 1 -y")),
    tables(tour, "app-group deploy -g all -d group -y").then(() => tables(tour, "app-group delete -g all -y")),
  ]);
  return tour.facts;
}

function editByHand(t: TestContext, colour: string) {
  const path = `/api/v1/namespaces/${t.namespace}/configmaps/settings?fieldManager=kubectl-edit`;
  return t.api.request("PATCH", path, { body: { data: { colour } } });
}

function noteEvents(facts: Facts, source: string, all: any[]): void {
  for (const event of all) note(facts, `${source} ${event.type}`, shapeOf(event));
}

async function events({ kapp, facts }: Tour, line: string, options = {}): Promise<void> {
  const { stdout } = await kapp(`${line} --progress=json`, options);
  noteEvents(facts, "--progress=json", stdout.trim().split("\n").map((text) => JSON.parse(text)));
}

/** Two deploys, which between them meet a retry, a conflict, a lock and both kinds of warning. */
async function changeShop(tour: Tour): Promise<void> {
  const { t, facts } = tour;
  const proxy = await t.proxy();
  const env = { KUBECONFIG: proxy.kubeconfig };
  const once = { query: { dryRun: false }, times: 1 };
  proxy.inject({ ...once, method: "POST", path: "/serviceaccounts", fault: { type: "refuse", status: 500 } });
  const odd = t.write(
    "odd.yml",
    `${
      JSON.stringify(object("ConfigMap", "odd", { unknown: 1 }))
    }\n---\nkind: Config\napiVersion: kapp.k14s.io/v1alpha1\nunknown: 1\n`,
  );
  const files = "--change-graph-file-output graph.json --app-metadata-file-output record.json";
  await events(tour, `deploy -a shop -f blue.yml,${odd} -y --validate warn --apply-check-interval 10ms ${files}`, {
    env,
  });
  for (const name of ["graph.json", "record.json"]) {
    note(facts, name, shapeOf(JSON.parse(Deno.readTextFileSync(`${t.dir}/${name}`))));
  }

  const path = `/api/v1/namespaces/${t.namespace}/configmaps`;
  const annotate = (name: string, annotations: object) =>
    t.api.request("PATCH", `${path}/${name}?fieldManager=kubectl-edit`, { body: { metadata: { annotations } } });
  const lock = {
    version: 1,
    id: "other",
    holder: "other",
    since: "2020-01-01T00:00:00Z",
    expires: "2999-01-01T00:00:00Z",
  };
  await annotate("shop", { "kapp-deno/lock": JSON.stringify(lock) });
  await events(tour, "deploy -a shop -f green.yml -y --lock-timeout 100ms", { code: 1 });
  await annotate("shop", { "kapp-deno/lock": null });
  const run = async () => void await editByHand(t, "grey");
  proxy.inject({ ...once, method: "PUT", path: "/configmaps/settings", fault: { type: "hook", run } });
  await events(tour, "deploy -a shop -f green.yml -y -c", { env });
  await events(tour, "delete -a absent -y");
}

async function tables({ kapp, facts }: Tour, line: string, code = 0): Promise<void> {
  const { Tables, ...rest } = JSON.parse((await kapp(`${line} --json`, { code })).stdout);
  const heading = `${line} --json`;
  // A field that was empty in the release may hold something today.
  note(facts, heading, [...Object.keys(rest), ...shapeOf(rest).filter((fact) => !fact.endsWith("null"))]);
  for (const [i, table] of (Tables ?? []).entries()) {
    const titles = Object.entries(table.Header).map(([key, title]) => `.Header.${key} is '${title}'`);
    const shape = [`.Content is '${table.Content}'`, ...titles, ...shapeOf({ ...table, Header: undefined })];
    note(facts, heading, shape.filter((fact) => !fact.endsWith("null")).map((fact) => `.Tables[${i}]${fact}`));
  }
}

async function readTables(tour: Tour): Promise<void> {
  await tables(tour, "plan -a shop -f blue.yml --out shop.plan");
  const lines: [string, number?][] = [
    ["deploy -a shop -f blue.yml -c --diff-run --diff-exit-status", 3],
    ["delete -a shop --diff-run"],
    ["show shop.plan -c"],
    ["list"],
    ["list -A"],
    ["inspect -a shop"],
    ["inspect -a shop --tree"],
    ["inspect -a shop --status"],
    ["inspect -a shop --raw"],
    ["inspect -a absent", 1],
    ["status -a crash", 1],
    ["drift -a shop", 3],
    ["logs -a shop"],
    ["label -a shop"],
    ["app-change list -a shop"],
    ["config-map list -a shop --values"],
    ["service-account list -a shop"],
    ["config show"],
    ["tools inspect -f blue.yml"],
    ["tools diff -f blue.yml --file2 green.yml"],
    ["tools list-labels --values"],
    ["version"],
  ];
  await Promise.all(lines.map(([line, code]) => tables(tour, line, code)));
}

async function readRoutes({ t, kapp, facts }: Tour): Promise<void> {
  async function serve(line: string) {
    const address = /http:\/\/127\.0\.0\.1:\d+\/[\w-]+\//;
    const [url] = address.exec(await kapp.start(line).waitFor(address))!;
    const page = await fetch(url);
    note(facts, "GET /", [`${page.status} ${page.headers.get("content-type")}`]);
    await page.body?.cancel();

    /** A stream is read until `last` has come. */
    return async (route: string, query = {}, last?: string) => {
      const response = await fetch(
        `${url}api/${route}?${new URLSearchParams({ app: "shop", appNamespace: t.namespace, ...query })}`,
      );
      let text = "";
      for await (const chunk of response.body!.pipeThrough(new TextDecoderStream())) {
        text += chunk;
        if (last && text.includes(last) && text.endsWith("\n")) break;
      }
      const bodies = text.trim().split("\n").map((line) => JSON.parse(line));
      const shapes = bodies.flatMap((body) => shapeOf(body));
      note(facts, `GET /api/${route} ${response.status}`, [response.headers.get("content-type")!, ...shapes]);
      return bodies[0];
    };
  }
  const [get, getPlan] = await Promise.all([serve("ui"), serve("deploy -a shop -f blue.yml --diff-ui-alpha")]);
  for (const route of ["session", "plan", "plan/0"]) await getPlan(route);
  for (const route of ["session", "apps", "drift", "order"]) await get(route);
  for (const app of ["crash", "absent", ""]) await get("status", { app });
  const [{ name: to }, { name: from }] = await get("history");
  await get("revision", { from, to });
  const rows = (await get("resources", {}, "changed")).data.changed;
  const refOf = (kind: string) => rows.find(({ ref }: any) => ref.kind === kind).ref;
  await get("object", refOf("Deployment"));
  await get("logs", { pod: refOf("Pod").name, container: "web" }, "hello");
  await get("resources", { app: "absent" });
}

async function callLibrary({ t, facts }: Tour, { library }: Program): Promise<void> {
  const kapp = await import(library);
  using cluster = await kapp.connect({ env: t.env });
  const seen: unknown[] = [];
  async function call(name: string, options: object) {
    const result = await kapp[name](cluster, { onEvent: (event: unknown) => seen.push(event), ...options });
    note(facts, `${name}()`, shapeOf(result));
    return result;
  }
  const namespace = t.namespace;
  await call("listApps", { namespace });
  for (const name of ["inspect", "history", "drift"]) await call(name, { app: "shop", namespace });
  await call("status", { app: "crash", namespace });
  await assert.rejects(call("status", { app: "absent", namespace }), kapp.AppNotFoundError);

  const script = { app: "script", namespace, diffs: true };
  const objects = (mode: string) => [object("ConfigMap", "scripted", { data: { mode } })];
  await call("deploy", { ...script, objects: objects("slow") });
  const plan = await kapp.loadPlan(await kapp.savePlan(await call("plan", { ...script, objects: objects("fast") })));
  for await (const event of kapp.apply(cluster, plan)) seen.push(event);
  await call("rollback", script);
  await call("deleteApp", script);
  noteEvents(facts, "library event", seen);
}
