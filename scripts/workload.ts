/**
 * The benchmark's app: a shop of identical services, ten resources each.
 * `deno run scripts/workload.ts RESOURCES [REVISION]` prints it.
 */
import { dump } from "./js_yaml.ts";

const RESOURCES_PER_SERVICE = 10;

/**
 * Gives that many objects, without namespaces. Each new revision changes one Deployment and one ConfigMap in every
 * fifth service, which makes 32 updates among 800 resources.
 */
// deno-lint-ignore no-explicit-any
export function workload(resources: number, revision = 1): any[] {
  const services = Array.from(
    { length: Math.ceil(resources / RESOURCES_PER_SERVICE) },
    (_, index) => serviceObjects(`shop-${index}`, `v${index % 5 === 0 ? revision : 1}`),
  );
  return services.flat().slice(0, resources);
}

/** The same objects as one YAML file. */
export function workloadYaml(resources: number, revision = 1): string {
  return workload(resources, revision).map((object) => dump(object, { noRefs: true })).join("---\n");
}

function serviceObjects(name: string, version: string): object[] {
  const metadata = () => ({ name });
  const webPods = () => ({ app: `${name}-web` });
  const backend = { service: { name, port: { name: "http" } } };
  return [
    deployment(`${name}-web`, { service: name, version }),
    deployment(`${name}-worker`, { service: name, version: "v1" }),
    configMap(`${name}-env`, version),
    configMap(`${name}-files`, "v1"),
    { apiVersion: "v1", kind: "Secret", metadata: metadata(), data: { PASSWORD: btoa("only-for-the-benchmark") } },
    { apiVersion: "v1", kind: "ServiceAccount", metadata: metadata() },
    {
      apiVersion: "v1",
      kind: "Service",
      metadata: metadata(),
      spec: { selector: webPods(), ports: [{ name: "http", port: 80, targetPort: "http" }] },
    },
    {
      apiVersion: "networking.k8s.io/v1",
      kind: "Ingress",
      metadata: metadata(),
      spec: { rules: [{ host: `${name}.example.com`, http: { paths: [{ path: "/", pathType: "Prefix", backend }] } }] },
    },
    {
      apiVersion: "policy/v1",
      kind: "PodDisruptionBudget",
      metadata: metadata(),
      spec: { maxUnavailable: 1, selector: { matchLabels: webPods() } },
    },
    {
      apiVersion: "rbac.authorization.k8s.io/v1",
      kind: "Role",
      metadata: metadata(),
      rules: [{ apiGroups: [""], resources: ["configmaps"], verbs: ["get", "list", "watch"] }],
    },
  ];
}

function deployment(name: string, { service, version }: { service: string; version: string }): object {
  const container = {
    name: "main",
    image: `example.com/shop:${version}`,
    ports: [{ name: "http", containerPort: 8080 }],
    envFrom: [{ configMapRef: { name: `${service}-env` } }, { secretRef: { name: service } }],
    readinessProbe: { httpGet: { path: "/healthz", port: "http" } },
    resources: { requests: { cpu: "100m", memory: "128Mi" } },
  };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name, labels: { app: name, service } },
    spec: {
      replicas: 1,
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec: { serviceAccountName: service, containers: [container] } },
    },
  };
}

function configMap(name: string, version: string): object {
  const settings = Array.from({ length: 12 }, (_, index) => [`SETTING_${index}`, `value-${index}-${version}`]);
  return { apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data: Object.fromEntries(settings) };
}

if (import.meta.main) {
  const numbers = Deno.args.map(Number);
  if (numbers.length < 1 || numbers.length > 2 || !numbers.every((number) => Number.isInteger(number) && number > 0)) {
    console.error("Usage: deno run scripts/workload.ts RESOURCES [REVISION], both whole numbers above zero");
    Deno.exit(1);
  }
  console.log(workloadYaml(numbers[0], numbers[1]).trimEnd());
}
