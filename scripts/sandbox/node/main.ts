/**
 * The simulated node: it plays scheduler, kubelet and load balancer for the sandbox in whose directory it runs.
 * Pods get a status, events and logs, but no IP address, and nothing is executed.
 */
import { AdminApi } from "../admin_api.ts";
import { readSettings } from "../layout.ts";
import { containerLogs } from "./container_logs.ts";
import { NodeApi } from "./node_api.ts";
import { NODE_NAME, NodeState } from "./node_state.ts";
import type { Metadata, Pod } from "./pod.ts";
import { PodRun } from "./pod_run.ts";

type Service = { metadata: Metadata; spec: { type: string }; status: { loadBalancer?: { ingress?: unknown } } };

const settings = readSettings(".");
const api = new NodeApi(new AdminApi(settings));
const node = new NodeState(api);
const runs = new Map<string, PodRun>();
const keyOf = ({ namespace, name }: Metadata) => `${namespace}/${name}`;

Deno.serve({ hostname: "127.0.0.1", port: settings.ports.kubelet, ...settings.serving }, (request) => {
  const { pathname, searchParams } = new URL(request.url);
  const [, endpoint, namespace, name, container] = pathname.split("/");
  if (endpoint !== "containerLogs") return new Response("The simulated node serves only logs", { status: 404 });
  return containerLogs(runs.get(`${namespace}/${name}`)?.pod, container, searchParams);
});

const labels = { "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64", "kubernetes.io/hostname": NODE_NAME };
node.setLabels(labels);
await api.send("POST", "nodes", {
  metadata: { name: NODE_NAME, labels },
  status: {
    conditions: [{ type: "Ready", status: "True" }],
    addresses: [{ type: "InternalIP", address: "127.0.0.1" }],
    daemonEndpoints: { kubeletEndpoint: { Port: settings.ports.kubelet } },
  },
});
// Admission taints every new node as not ready, and the controller that would lift that is turned off.
await api.send("PATCH", `nodes/${NODE_NAME}`, { spec: { taints: null } });

api.observe("nodes", {
  changed({ metadata }) {
    if (metadata.name === NODE_NAME) node.setLabels(metadata.labels ?? {});
  },
});

for (const kind of ["Secret", "ConfigMap"]) {
  api.observe(`${kind.toLowerCase()}s`, {
    changed: ({ metadata }) => node.setPresent(`${kind}/${keyOf(metadata)}`, true),
    deleted: (metadata) => node.setPresent(`${kind}/${keyOf(metadata)}`, false),
  }, { metadataOnly: true });
}

api.observe<Pod>("pods", {
  changed(pod) {
    const run = runs.get(keyOf(pod.metadata));
    if (run) run.update(pod);
    else runs.set(keyOf(pod.metadata), new PodRun(pod, node));
  },
  deleted(metadata) {
    runs.get(keyOf(metadata))?.forget();
    runs.delete(keyOf(metadata));
  },
});

api.observe<Service>("services", {
  changed({ metadata: { namespace, name }, spec, status }) {
    if (spec.type !== "LoadBalancer" || status.loadBalancer?.ingress) return;
    const loadBalancer = { ingress: [{ hostname: "localhost" }] };
    api.send("PATCH", `namespaces/${namespace}/services/${name}/status`, { status: { loadBalancer } });
  },
});
