import { once } from "node:events";
import { connect } from "../../lib/kube/connect.ts";
import { CONFIG_MAP } from "../../lib/kube/known_types.ts";
import { allowWhoAmI } from "../support/who_am_i.ts";

export { whoAmI } from "../support/who_am_i.ts";

/** Connects as an administrator unless the options say otherwise, and closes when the test ends. */
export async function open(t, options = {}) {
  await allowWhoAmI(t.api);
  const cluster = await connect({ env: t.env, ...options });
  t.defer(() => cluster.close());
  return cluster;
}

/** A fault proxy, and a client that goes through it. */
export async function openProxied(t, { proxy: proxyOptions = {}, ...options } = {}) {
  const proxy = await t.proxy(proxyOptions);
  return { proxy, cluster: await open(t, { kubeconfig: proxy.kubeconfig, ...options }) };
}

/** Writes a kubeconfig for the sandbox with some of its settings replaced. */
export function kubeconfigWith(t, { cluster = {}, user = { token: t.sandbox.token } }) {
  const config = {
    "current-context": "x",
    "contexts": [{ name: "x", context: { cluster: "x", user: "x" } }],
    "clusters": [{
      name: "x",
      cluster: { "server": t.sandbox.server, "certificate-authority-data": btoa(t.sandbox.ca), ...cluster },
    }],
    "users": [{ name: "x", user }],
  };
  return t.write(`config-${crypto.randomUUID()}`, JSON.stringify(config));
}

export function configMap(t, name, { data = {}, ...metadata } = {}) {
  return {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name, namespace: t.namespace, labels: { mine: "" }, ...metadata },
    data,
  };
}

/** Selects the objects that `configMap` describes. */
export const mine = (t) => ({ namespace: t.namespace, labelSelector: "mine" });

export const names = (items) => items.map(({ metadata }) => metadata.name);

export async function createConfigMaps(t, count, data = () => ({})) {
  const cluster = await open(t);
  const all = Array.from({ length: count }, (_, i) => `c${String(i).padStart(4, "0")}`);
  await Promise.all(all.map((name) => cluster.create(CONFIG_MAP, configMap(t, name, { data: data() }))));
  return all;
}

/** Listens on loopback until the test ends, and gives the port. */
export async function listen(t, server) {
  server.on("connection", (socket) => t.defer(() => socket.destroy()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.defer(() => void server.close());
  return server.address().port;
}
