// deno-lint-ignore-file no-explicit-any
// Runs the workflows in-process behind a logging proxy, and plays the other people and controllers on the cluster.
import assert from "node:assert/strict";
import { editsBetween } from "../../lib/diff/edits.ts";
import { connect } from "../../lib/kube/connect.ts";
import { manifestsFromObjects } from "../../lib/manifest/parse.ts";
import type { ChangeView, DeployEvent } from "../../lib/plan/events.ts";
import type { Plan } from "../../lib/plan/plan.ts";
import type { DeploySettings } from "../../lib/plan/settings.ts";
import { orThrow } from "../../lib/workflow/change/outcome.ts";
import { deleteApps } from "../../lib/workflow/delete.ts";
import { deploy } from "../../lib/workflow/deploy.ts";
import { applyPlan, makePlan } from "../../lib/workflow/saved_plan.ts";
import type { RunOptions } from "../../lib/workflow/types.ts";
import type { PolicyRule } from "../../scripts/sandbox/accounts.ts";
import type { FaultProxy } from "../../scripts/sandbox/fault_proxy.ts";
import { clusterTest, type ClusterTestOptions, type TestContext } from "../support/cluster.ts";
import { discoveredResources } from "../support/discovery.ts";
import { until } from "../support/until.ts";
import { configMap, type Manifest, widgetDefinition } from "./safety_objects.ts";

export type Settings = Partial<DeploySettings>;
/** Settings and run options in one bag, since no name is both. */
export type Options = Settings & RunOptions;

export const everything = (verbs: string[]): PolicyRule[] => [{ apiGroups: ["*"], resources: ["*"], verbs }];

/** One app as one account sees it. Each run has a connection of its own, as a process would. */
export class App {
  /** What the latest run emitted. */
  events: DeployEvent[] = [];

  constructor(readonly t: TestContext, readonly proxy: FaultProxy, readonly ref: { name: string; namespace: string }) {}

  deploy(objects: Manifest[], options: Options = {}) {
    return this.#run(deploy, options, { app: this.ref, manifests: manifestsFromObjects(objects, "app.yml") });
  }

  /** Deploys, and checks that the same deploy would now change nothing. That check leaves no trace. */
  async converge(objects: Manifest[], options: Options = {}): Promise<void> {
    await this.deploy(objects, options);
    const again = new App(this.t, this.proxy, this.ref);
    const requests = [...this.proxy.requests];
    assert.deepEqual(await again.diff(objects, options), []);
    this.proxy.requests.splice(0, Infinity, ...requests);
  }

  /** What a deploy would write: `create Kind/name`, `delete Kind/name`, or `update Kind/name: the paths shown`. */
  async diff(objects: Manifest[], options: Options = {}): Promise<string[]> {
    await this.deploy(objects, { ...options, preview: true });
    return this.planned.filter(({ op }) => op !== "noop").map(summarise).sort();
  }

  delete(options: Options = {}) {
    return this.#run(deleteApps, options, { apps: [this.ref] });
  }

  save(objects: Manifest[], options: Options = {}): Promise<Plan> {
    return this.#run(makePlan, options, { app: this.ref, manifests: manifestsFromObjects(objects, "app.yml") });
  }

  apply(plan: Plan, options: Options = {}) {
    return this.#run(applyPlan, options, { plan });
  }

  get planned(): ChangeView[] {
    return this.emitted("planned").at(-1)!.plan.changes;
  }

  emitted<Type extends DeployEvent["type"]>(type: Type) {
    return this.events.filter((event): event is DeployEvent & { type: Type } => event.type === type);
  }

  /** The latest run's messages and warnings. */
  get said(): string {
    return this.events.flatMap((event) => "text" in event ? [event.text] : []).join("\n");
  }

  /** The latest run's real writes, as `METHOD plural/name`. */
  get writes(): string[] {
    return this.proxy.requests
      .filter(({ method, query, path }) => method !== "GET" && !query.dryRun && !path.endsWith("reviews"))
      .map(({ method, path, body }) => {
        const named = method === "POST" ? `${path}/${JSON.parse(body).metadata.name}` : path;
        return `${method} ${named.split("/").slice(-2).join("/")}`;
      });
  }

  /** Runs `meddle` just before the next real write with that method to that path. */
  before(method: string, path: string | RegExp, meddle: () => unknown) {
    return this.proxy.inject({
      method,
      path,
      query: { dryRun: false },
      times: 1,
      fault: { type: "hook", run: meddle },
    });
  }

  /** Checks that a run fails in those words before its first write, and gives the words. */
  async refuses(run: Promise<unknown>, words: RegExp): Promise<string> {
    const text = await fails(run, words);
    assert.deepEqual(this.writes, []);
    return text;
  }

  async #run<Result>(workflow: (cluster: any, options: any) => Promise<Result>, options: Options, subject: object) {
    const { onEvent, signal, view = { diffs: true }, preview, confirm, holder, env, ...settings } = options;
    const events: DeployEvent[] = this.events = [];
    this.proxy.requests.length = 0;
    const cluster = await connect({ env: { KUBECONFIG: this.proxy.kubeconfig } });
    try {
      return orThrow(
        await workflow(cluster, {
          ...{ ...subject, signal, view, preview, confirm, holder, env },
          settings: { applyCheckInterval: 100, applyTimeout: 90_000, waitTimeout: 90_000, ...settings },
          onEvent: (event: DeployEvent) => (events.push(event), onEvent?.(event)),
        }),
      );
    } finally {
      cluster.close();
    }
  }
}

export function summarise({ op, ref, before, after }: ChangeView): string {
  const paths = op === "update" ? editsBetween(before!, after!).map(({ path }) => path.join(".")).sort() : undefined;
  return `${op} ${ref.kind}/${ref.name}${paths ? `: ${paths.join(" ")}` : ""}`;
}

/** Checks a run's error and hint against a pattern, and gives them. */
export async function fails(run: Promise<unknown>, words: RegExp): Promise<string> {
  const text = await run.then(() => "The run succeeded", (error) => `${error.message}\n${error.hint ?? ""}`);
  assert.match(text, words);
  return text;
}

const CLUSTER_SCOPED = /^(Namespace|CustomResourceDefinition|PriorityClass|Validating\w+)$/;

/** Everybody else: plain requests that share no code with the product. */
export class Others {
  constructor(readonly t: TestContext) {}

  /** A name that no other test uses, for what is cluster-scoped. */
  unique(suffix: string): string {
    return `${this.t.namespace}-${suffix}`;
  }

  async app(options: { name?: string; namespace?: string; rules?: PolicyRule[] } = {}): Promise<App> {
    const { name = "shop", namespace = this.t.namespace, rules } = options;
    const proxy = await this.t.proxy({ token: rules && await this.t.accountToken(rules) });
    return new App(this.t, proxy, { name, namespace });
  }

  async get(manifest: Manifest): Promise<any> {
    const { status, body } = await this.t.api.request("GET", this.#path(manifest));
    assert.ok(status === 200 || status === 404, body.message);
    return status === 200 ? body : undefined;
  }

  /** Whether the object exists and is not being deleted. */
  async has(manifest: Manifest): Promise<boolean> {
    const live = await this.get(manifest);
    return live !== undefined && !live.metadata.deletionTimestamp;
  }

  async uid(manifest: Manifest): Promise<string> {
    return (await this.get(manifest)).metadata.uid;
  }

  /** The objects of a manifest's kind and namespace that have those labels. */
  async list(manifest: Manifest, labels: Record<string, string> = {}): Promise<any[]> {
    const labelSelector = Object.entries(labels).map(([key, value]) => value ? `${key}=${value}` : key).join(",");
    const query = new URLSearchParams({ labelSelector });
    return (await this.t.api.request("GET", `${this.#collection(manifest)}?${query}`)).body.items;
  }

  create(manifest: Manifest, manager = "kubectl-create"): Promise<any> {
    if (CLUSTER_SCOPED.test(manifest.kind)) this.cleanUp(manifest);
    return this.t.api.create(`${this.#collection(manifest)}?fieldManager=${manager}`, manifest);
  }

  /** A merge patch, by default as a person's hand edit. */
  async patch(manifest: Manifest, patch: object, { manager = "kubectl-edit", subresource = "" } = {}): Promise<void> {
    const path = `${this.#path(manifest)}${subresource && `/${subresource}`}?fieldManager=${manager}`;
    const { status, body } = await this.t.api.request("PATCH", path, { body: patch });
    assert.equal(status, 200, body.message);
  }

  async delete(manifest: Manifest): Promise<void> {
    await this.t.api.request("DELETE", this.#path(manifest));
  }

  /** Deletes a cluster-scoped object when the test ends. */
  cleanUp(manifest: Manifest): Manifest {
    this.t.defer(() => this.delete(manifest));
    return manifest;
  }

  /** Installs a Widget CRD in a group of this test's own, and gives the group once it is in discovery. */
  async defineWidgets(): Promise<string> {
    const group = this.widgetGroup();
    await this.create(widgetDefinition(group));
    await until("widgets are served", async () => (await discoveredResources(this.t.api, group))?.length);
    return group;
  }

  widgetGroup(): string {
    const group = `${this.t.namespace}.example.test`;
    this.cleanUp(widgetDefinition(group));
    return group;
  }

  /** Waits until the server answers a dry run of creating the object in those words: admission lags behind writes. */
  async untilRefused(manifest: Manifest, words: RegExp): Promise<void> {
    await until(`the server says ${words}`, async () => {
      const { body } = await this.t.api.request("POST", `${this.#collection(manifest)}?dryRun=All`, { body: manifest });
      return words.test(body.message ?? "");
    });
  }

  /** The app's last change as its record has it, and the lock on that record. */
  async record(name = "shop"): Promise<{ lastChange: any; lock: any } | undefined> {
    const record = await this.get(configMap(name));
    if (!record) return undefined;
    const lock = record.metadata.annotations?.["kapp-deno/lock"];
    return { lastChange: JSON.parse(record.data.spec).lastChange, lock: lock && JSON.parse(lock) };
  }

  #collection({ apiVersion, kind, metadata: { namespace = this.t.namespace } }: Manifest): string {
    const plural = `${kind.toLowerCase().replace(/y$/, "ie").replace(/s$/, "se")}s`;
    const scope = CLUSTER_SCOPED.test(kind) ? "" : `/namespaces/${namespace}`;
    return `${apiVersion === "v1" ? "/api" : "/apis"}/${apiVersion}${scope}/${plural}`;
  }

  #path(manifest: Manifest): string {
    return `${this.#collection(manifest)}/${manifest.metadata.name}`;
  }
}

/** A cluster test with an app named `shop` that is not deployed yet. */
export function appTest(
  name: string,
  body: (app: App, others: Others, t: TestContext) => Promise<void>,
  options?: ClusterTestOptions,
): void {
  clusterTest(name, async (t) => {
    const others = new Others(t);
    await body(await others.app(), others, t);
  }, options);
}
