// deno-lint-ignore-file no-explicit-any
// Plays the other people and controllers on the cluster, with plain requests that share no code with the product.
import assert from "node:assert/strict";
import { collectionPath, isClusterScoped } from "../../scripts/harness/objects.ts";
import { discoveredResources } from "./discovery.ts";
import {
  APP_LABEL,
  configMap,
  type Fields,
  type Manifest,
  manifest,
  namespace,
  widgetDefinition,
  type WidgetShape,
} from "./manifests.ts";
import type { TestContext } from "./test_context.ts";
import { until } from "./until.ts";

export type Api = ReturnType<typeof apiOf>;

/** An administrator's requests about objects that are given as manifests. `home` is the default namespace. */
export function apiOf(t: TestContext, home = t.namespace) {
  const collection = (object: Manifest) => collectionPath(object, object.metadata.namespace ?? home);
  const path = (object: Manifest) => `${collection(object)}/${object.metadata.name}`;

  async function send(method: string, target: string, body?: object): Promise<any> {
    const answer = await t.api.request(method, target, { body });
    if (answer.status === 404 && method !== "PATCH") return undefined;
    assert.ok(answer.status < 300, `${method} ${target}: ${answer.body.message}`);
    return answer.body;
  }

  const get = (object: Manifest) => send("GET", path(object));
  const remove = (object: Manifest) => send("DELETE", `${path(object)}?propagationPolicy=Background`);

  /** Deletes the object when the test ends. */
  function cleanUp(object: Manifest): Manifest {
    t.defer(() => remove(object));
    return object;
  }

  /** `type` is such as `v1 Pod`. The selector is a text, or the labels to match. */
  async function list(type: string, selector: string | Record<string, string> = ""): Promise<any[]> {
    const labelSelector = typeof selector === "string"
      ? selector
      : Object.entries(selector).map(([key, value]) => `${key}=${value}`).join(",");
    return (await send("GET", `${collection(manifest(type, ""))}?${new URLSearchParams({ labelSelector })}`))?.items ??
      [];
  }

  return {
    t,
    get,
    remove,
    cleanUp,
    list,
    names: async (type: string, selector = APP_LABEL) =>
      (await list(type, selector)).map(({ metadata }) => metadata.name),
    uid: async (object: Manifest): Promise<string> => (await get(object)).metadata.uid,
    gone: (object: Manifest) => until(`${path(object)} is gone`, async () => !await get(object)),

    /** A name that no other test uses, for what is cluster-scoped. */
    unique: (suffix: string) => `${t.namespace}-${suffix}`,

    /** Whether the object exists and is not being deleted. */
    async has(object: Manifest): Promise<boolean> {
      const live = await get(object);
      return live !== undefined && !live.metadata.deletionTimestamp;
    },

    /** What is cluster-scoped is deleted when the test ends. */
    create(object: Manifest, manager = "kubectl-create"): Promise<any> {
      if (isClusterScoped(object)) cleanUp(object);
      return t.api.create(`${collection(object)}?fieldManager=${manager}`, object);
    },

    /** A merge patch, by default as a person's hand edit. */
    edit: (object: Manifest, patch: object, { manager = "kubectl-edit", subresource = "" } = {}) =>
      send("PATCH", `${path(object)}${subresource && `/${subresource}`}?fieldManager=${manager}`, patch),

    /** Waits until the server answers a dry run of creating the object in those words: admission lags behind writes. */
    async untilRefused(object: Manifest, words: RegExp): Promise<void> {
      await until(`the server says ${words}`, async () => {
        const { body } = await t.api.request("POST", `${collection(object)}?dryRun=All`, { body: object });
        return words.test(body.message ?? "");
      });
    },

    /** The JSON in an app's record, with the `lock` on that record, or undefined if there is no record. */
    async record(name = "shop"): Promise<any> {
      const stored = await get(configMap(name));
      const lock = stored?.metadata.annotations?.["kapp-deno/lock"];
      return stored && { ...JSON.parse(stored.data.spec), ...lock && { lock: JSON.parse(lock) } };
    },
  };
}

/** The name of a second namespace, which is removed when the test ends. It is created unless `absent` is set. */
export async function otherNamespace(t: TestContext, { absent = false } = {}): Promise<string> {
  const other = namespace(`${t.namespace}-other`);
  if (absent) apiOf(t).cleanUp(other);
  else await apiOf(t).create(other);
  return other.metadata.name;
}

/** An API group of the test's own. Its Widget CRD is removed when the test ends. */
export function widgetGroup(t: TestContext): string {
  const group = `${t.namespace}.example`;
  apiOf(t).cleanUp(widgetDefinition(group));
  return group;
}

/** A CRD in that group, with a whole number as `size` and no status, and a maker of its resources. */
export function widgets(t: TestContext, shape: WidgetShape = {}) {
  const group = widgetGroup(t);
  const crd = widgetDefinition(group, { properties: { size: { type: "integer" } }, status: false, ...shape });
  return { crd, widget: (name: string, fields?: Fields) => manifest(`${group}/v1 Widget`, name, fields) };
}

/** Installs a Widget CRD behind the back of any app, and gives its group once discovery has it. */
export async function installWidgets(t: TestContext, crd = widgetDefinition(widgetGroup(t))): Promise<string> {
  const { group } = crd.spec;
  await apiOf(t).create(crd);
  await until(
    "discovery lists the kind",
    async () => (await discoveredResources(t.api, group))?.length && await t.api.serves(`/apis/${group}/v1/widgets`),
  );
  return group;
}

/** Registers an APIService whose Service is missing, and gives its API version. Only exclusive tests may do this. */
export async function breakApi(t: TestContext): Promise<string> {
  const group = `broken.${t.namespace}.example`;
  const spec = {
    group,
    version: "v1",
    service: { name: "absent", namespace: t.namespace },
    insecureSkipTLSVerify: true,
    groupPriorityMinimum: 1,
    versionPriority: 1,
  };
  const api = apiOf(t);
  const listed = async () => await discoveredResources(t.api, group) !== undefined;
  // Clean-ups run in reverse, so this one follows the removal of the APIService.
  t.defer(() => until("discovery drops the API", async () => !await listed()));
  const broken = await api.create(manifest("apiregistration.k8s.io/v1 APIService", `v1.${group}`, { spec }));
  await until("the API is unavailable", async () => (await api.get(broken)).status.conditions[0].status === "False");
  await until("discovery lists the API", listed);
  return `${group}/v1`;
}
