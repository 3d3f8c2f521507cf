/** The small apps of the fault run. Two draws differ by creates, updates, replaces, new versions and prunes. */
import { kindsOf, type KubeObject } from "../harness/objects.ts";
import type { Random } from "./random.ts";

export const VERSIONED = "kapp.k14s.io/versioned";
export const UPDATE_STRATEGY = "kapp.k14s.io/update-strategy";

const RBAC = "rbac.authorization.k8s.io/v1";

function object(type: string, name: string, { annotations, ...body }: Record<string, unknown> = {}): KubeObject {
  const slash = type.lastIndexOf("/");
  const metadata = { name, ...annotations ? { annotations } : {} };
  return { apiVersion: type.slice(0, slash), kind: type.slice(slash + 1), metadata, ...body };
}

/** Every object that the app can have. The first two are in every draw. */
function candidates(namespace: string, value: () => string): KubeObject[] {
  const replaced = (strategy: string) => ({ [UPDATE_STRATEGY]: strategy });
  const rules = () => [{ apiGroups: [""], resources: ["configmaps"], verbs: ["get"], resourceNames: [value()] }];
  const labels = { app: "web" };
  const web = { name: "main", image: `example.com/web:${value()}`, envFrom: [{ configMapRef: { name: "env" } }] };
  const migrate = { name: "main", image: `example.com/migrate:${value()}` };
  return [
    object("v1/ConfigMap", "env", { annotations: { [VERSIONED]: "" }, data: { MODE: value() } }),
    object("apps/v1/Deployment", "web", {
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers: [web] } } },
    }),
    object("v1/ConfigMap", "pages", { data: { [value()]: "a key that comes and goes", title: value() } }),
    object("v1/ConfigMap", "frozen", {
      annotations: replaced("fallback-on-replace"),
      immutable: true,
      data: { value: value() },
    }),
    object("v1/Secret", "login", { data: { password: btoa(`password-${value()}`) } }),
    object("v1/Secret", "token", {
      annotations: replaced("always-replace"),
      data: { token: btoa(`token-${value()}`) },
    }),
    object("v1/Service", "web", { spec: { type: "NodePort", selector: labels, ports: [{ name: value(), port: 80 }] } }),
    object("v1/ServiceAccount", "web"),
    object("batch/v1/Job", "migrate", {
      annotations: replaced("fallback-on-replace"),
      spec: { template: { spec: { restartPolicy: "Never", containers: [migrate] } } },
    }),
    object(`${RBAC}/Role`, "reader", { rules: rules() }),
    object(`${RBAC}/ClusterRole`, `${namespace}-reader`, { rules: rules() }),
  ];
}

export function drawApp(random: Random, namespace: string): KubeObject[] {
  const all = candidates(namespace, () => random.pick(["red", "green", "blue"]));
  return all.filter((_, index) => index < 2 || random.percent(65));
}

/** Another app for the same namespace, with names close to the first's. No controller ever writes to its objects. */
export const NEIGHBOUR = [
  object("v1/ConfigMap", "env-2", { annotations: { [VERSIONED]: "" }, data: { MODE: "red" } }),
  object("v1/Secret", "login-2", { data: { password: btoa("the neighbour's") } }),
  object(`${RBAC}/Role`, "reader-2", { rules: [] }),
];

/** Every kind that the apps write, and those that controllers make for them. */
export const KINDS = kindsOf([
  ...candidates("", () => ""),
  { apiVersion: "apps/v1", kind: "ReplicaSet" },
  { apiVersion: "v1", kind: "Pod" },
]);
