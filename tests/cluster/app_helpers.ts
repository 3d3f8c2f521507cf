// Small manifests, plain API calls on them, and an app driven through the command line without starting a process.
import assert from "node:assert/strict";
import { discoveredResources } from "../support/discovery.ts";
import { until } from "../support/until.ts";
import { runInProcess } from "../unit/cli/in_process.ts";

export const K = "kapp.k14s.io/";
export const APP_LABEL = `${K}app`;

/** `marks` are annotations, by their names after kapp's prefix. `meta` is any other metadata. */
export function manifest(type, name, { marks = {}, meta = {}, ...fields } = {}) {
  const [apiVersion, kind] = type.split(" ");
  const marked = Object.fromEntries(Object.entries(marks).map(([key, value]) => [K + key, value]));
  const annotations = { ...marked, ...meta.annotations };
  const metadata = { name, ...meta, ...Object.keys(annotations).length > 0 && { annotations } };
  return { apiVersion, kind, metadata, ...fields };
}

export const configMap = (name, options) => manifest("v1 ConfigMap", name, options);
export const secret = (name, options) => manifest("v1 Secret", name, options);
export const namespace = (name, options) => manifest("v1 Namespace", name, options);
export const config = (fields) => ({ apiVersion: `${K}v1alpha1`, kind: "Config", ...fields });

export function podSpec({ run, container, ...spec } = {}) {
  const main = { name: "main", image: "shop:1", ...run && { command: ["sh", "-c", run] }, ...container };
  return { terminationGracePeriodSeconds: 0, containers: [main], ...spec };
}

function workload(type, name, { pod, spec, ...options } = {}) {
  const template = { metadata: { labels: { app: name } }, spec: podSpec(pod) };
  return manifest(type, name, { ...options, spec: { selector: { matchLabels: { app: name } }, template, ...spec } });
}

export const deployment = (name, options) => workload("apps/v1 Deployment", name, options);

export function statefulSet(name, { claim = {}, ...options } = {}) {
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  const { metadata } = manifest("v1 PersistentVolumeClaim", "data", claim);
  return workload("apps/v1 StatefulSet", name, { ...options, spec: { volumeClaimTemplates: [{ metadata, spec }] } });
}

export function job(name, { pod, spec, ...options } = {}) {
  const template = { spec: podSpec({ restartPolicy: "Never", ...pod }) };
  return manifest("batch/v1 Job", name, { ...options, spec: { backoffLimit: 0, template, ...spec } });
}

export function service(name, { spec, ...options } = {}) {
  return manifest("v1 Service", name, {
    ...options,
    spec: { selector: { app: name }, ports: [{ port: 80 }], ...spec },
  });
}

/** A CRD in a group of the test's own, which is removed when the test ends, and a maker of its resources. */
export function widgets(t, { scope = "Namespaced", properties = { size: { type: "integer" } } } = {}) {
  const group = `${t.namespace}.example`;
  const schema = { openAPIV3Schema: { type: "object", properties: { spec: { type: "object", properties } } } };
  const versions = [{ name: "v1", served: true, storage: true, schema }];
  const crd = manifest("apiextensions.k8s.io/v1 CustomResourceDefinition", `widgets.${group}`, {
    spec: { group, scope, names: { kind: "Widget", plural: "widgets" }, versions },
  });
  t.defer(() => apiOf(t).remove(crd));
  return { crd, widget: (name, options) => manifest(`${group}/v1 Widget`, name, options) };
}

/** The name of a second namespace, which is removed when the test ends. It is created unless `absent` is set. */
export async function otherNamespace(t, { absent = false } = {}) {
  const name = `${t.namespace}-other`;
  t.defer(() => apiOf(t).remove(namespace(name)));
  if (!absent) await apiOf(t).create(namespace(name));
  return name;
}

const CLUSTER_SCOPED = /^(Namespace|CustomResourceDefinition|APIService|Cluster.*)$/;

/** An administrator's requests about objects that are given as manifests. The test's namespace is the default. */
export function apiOf(t, home = t.namespace) {
  const collection = ({ apiVersion, kind, metadata }) => {
    const where = metadata.namespace ?? (CLUSTER_SCOPED.test(kind) ? "" : home);
    const plural = kind.toLowerCase().replace(/s$/, "se") + "s";
    return `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}${where && `/namespaces/${where}`}/${plural}`;
  };
  const path = (object) => `${collection(object)}/${object.metadata.name}`;
  async function send(method, target, body) {
    const answer = await t.api.request(method, target, { body });
    if (answer.status === 404 && method !== "PATCH") return undefined;
    assert.ok(answer.status < 300, `${method} ${target}: ${answer.body.message}`);
    return answer.body;
  }
  async function list(type, selector = "") {
    const query = `?labelSelector=${encodeURIComponent(selector)}`;
    return (await send("GET", collection(manifest(type, "")) + query))?.items ?? [];
  }
  return {
    get: (object) => send("GET", path(object)),
    create: (object) => t.api.create(`${collection(object)}?fieldManager=kubectl-create`, object),
    /** A merge patch, recorded as a hand edit. */
    edit: (object, patch) => send("PATCH", `${path(object)}?fieldManager=kubectl-edit`, patch),
    remove: (object) => send("DELETE", `${path(object)}?propagationPolicy=Background`),
    gone: (object) => until(`${path(object)} is gone`, async () => !await send("GET", path(object))),
    list,
    names: async (type, selector = APP_LABEL) => (await list(type, selector)).map(({ metadata }) => metadata.name),
  };
}

/**
 * Runs a command with `--json`. `changes` has one `op Kind/name` for each row of a plan, where the op of a row that is
 * only awaited is `wait`. `text` is all that was printed, with an error's causes back on one line.
 */
export async function kapp(t, args, { env, stdin } = {}) {
  const { code, stdout, stderr } = await runInProcess([...args, "--json", "--kappconfig="], {
    env: { ...t.env, ...env },
    stdin,
  });
  const { Tables, Blocks, Lines } = JSON.parse(stdout);
  const rows = Tables?.flatMap(({ Rows }) => Rows ?? []) ?? [];
  const changes = rows.map(({ op, kind, name }) => `${op || "wait"} ${kind}/${name}`).sort();
  const text = [...Blocks ?? [], ...Lines.map((line) => line.replace(/:\n +/g, ": ")), stderr].join("\n");
  return { code, rows, changes, lines: Lines, diff: Blocks?.join("") ?? "", stderr, text };
}

const asDocument = (item) => typeof item === "string" ? item : JSON.stringify(item);

/**
 * One app. Its methods take a path or a list of manifests and texts, and then flags. Each asserts how the command ended, and `deploy` also
 * asserts that a second deploy would change nothing.
 */
export function appOf(t, { name = "shop", flags = [], env } = {}) {
  const home = env?.KAPP_NAMESPACE ?? t.namespace;
  const api = apiOf(t, home);
  async function run(code, args, stdin) {
    const result = await kapp(t, [...args, "-a", name], { env, stdin });
    assert.equal(result.code, code, `kapp ${args.join(" ")} exited with ${result.code}:\n${result.text}`);
    return result;
  }
  function deploy(code, input, more) {
    const stdin = typeof input === "string" ? undefined : input.map(asDocument).join("\n---\n");
    const pace = ["--wait-timeout=2m", "--apply-timeout=2m", "--apply-check-interval=100ms"];
    return run(code, ["deploy", "-y", "-f", stdin === undefined ? input : "-", ...pace, ...flags, ...more], stdin);
  }
  const unchanged = (input, ...more) => deploy(2, input, [...more, "-c", "--diff-run", "--diff-exit-status"]);
  return {
    unchanged,
    once: (input, ...more) => deploy(0, input, more),
    plan: (input, ...more) => deploy(0, input, [...more, "-c", "--diff-run"]),
    fails: (input, ...more) => deploy(1, input, more),
    async deploy(input, ...more) {
      const result = await deploy(0, input, more);
      await unchanged(input, ...more);
      return result;
    },
    delete: (...more) => run(0, ["delete", "-y", "--wait-timeout=2m", ...flags, ...more]),
    run: (...args) => run(0, args),
    /** The record's JSON, or undefined if there is no record of that name. */
    async record(recordName = name) {
      const stored = await api.get(configMap(recordName));
      return stored && JSON.parse(stored.data.spec);
    },
  };
}

/** The modes in which behaviour that both implementations share has to hold. */
export const MODES = [["by default", []], ["under --compat", ["--compat"]]];

/** Asserts that each pattern matches some line, and that the first such lines come in this order. */
export function assertInOrder(lines, patterns) {
  const places = patterns.map((pattern) => lines.findIndex((line) => pattern.test(line)));
  assert.ok(places.every((place, index) => place > (places[index - 1] ?? -1)), `${places} in:\n${lines.join("")}`);
}

/** Registers an APIService whose Service is missing, and gives its API version. Only exclusive tests may do this. */
export async function breakApi(t) {
  const group = `broken.${t.namespace}.example`;
  const service = { name: "absent", namespace: t.namespace };
  const spec = {
    group,
    version: "v1",
    service,
    insecureSkipTLSVerify: true,
    groupPriorityMinimum: 1,
    versionPriority: 1,
  };
  const broken = await apiOf(t).create(manifest("apiregistration.k8s.io/v1 APIService", `v1.${group}`, { spec }));
  const listed = async () => await discoveredResources(t.api, group) !== undefined;
  t.defer(async () => {
    await apiOf(t).remove(broken);
    await until("discovery drops the API", async () => !await listed());
  });
  await until(
    "the API is unavailable",
    async () => (await apiOf(t).get(broken)).status.conditions[0].status === "False",
  );
  await until("discovery lists the API", listed);
  return `${group}/v1`;
}

/** Installs the CRD of `widgets` behind the back of any app, and waits until discovery has it. */
export async function install(t, crd) {
  await apiOf(t).create(crd);
  const accept = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json";
  await until(
    "discovery lists the kind",
    async () =>
      JSON.stringify((await t.api.request("GET", "/apis", { accept })).body).includes(`"${crd.spec.group}"`) &&
      await t.api.serves(`/apis/${crd.spec.group}/v1/widgets`),
  );
}
