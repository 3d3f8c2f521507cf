import { InputError } from "../base/errors.ts";
import type { AppRef } from "../model/events.ts";
import { isClientNodeConfig, type KubeConfigLike } from "../kube/config/client_node.ts";
import type { Cluster } from "../kube/cluster.ts";
import { connect as connectCluster } from "../kube/connect.ts";
import { checkConnect } from "./check_options.ts";
import type { AppOptions, ConnectOptions } from "./options.ts";
import type { Connection } from "./results.ts";

/** What stands behind a `Connection`. It holds credentials, so it is kept where no logger or serialiser finds it. */
export type Session = { cluster: Cluster; env: Record<string, string | undefined> };

const sessions = new WeakMap<Connection, Session>();

/**
 * Reads a kubeconfig. Nothing is dialled or run until the first call that uses the connection. Close it when done,
 * since a connection that has been used keeps the process alive. A `KubeConfig` on its own is short for `{ kubeconfig }`.
 *
 * @throws {InputError} If the options or the kubeconfig are wrong.
 */
export async function connect(options: ConnectOptions | KubeConfigLike): Promise<Connection> {
  const given = checkConnect(
    isClientNodeConfig(options) ? { kubeconfig: options } : options,
  );
  if (!given.env && !given.kubeconfig && !given.kubeconfigYaml) {
    throw new InputError("Expected one of the options 'env', 'kubeconfig' and 'kubeconfigYaml'", {
      hint: "To find the cluster as kubectl does, pass { env: process.env }.",
    });
  }
  if (given.kubeconfigYaml && (given.kubeconfig || given.context)) {
    throw new InputError("The option 'kubeconfigYaml' goes with neither 'kubeconfig' nor 'context'");
  }
  const env = { ...given.env };
  const { kubeconfig, ...rest } = given;
  const source = typeof kubeconfig === "string" ? { kubeconfig } : { clientNode: kubeconfig };
  const cluster = await connectCluster({ ...rest, ...source, env, asGroups: given.asGroups && [...given.asGroups] });
  const close = (): void => cluster.close();
  const { server, namespace } = cluster;
  const connection = Object.freeze({ server, namespace, close, [Symbol.dispose]: close });
  sessions.set(connection, { cluster, env });
  return connection;
}

export function sessionOf(connection: Connection): Session {
  const session = sessions.get(connection);
  if (!session) throw new InputError("Expected a connection from connect()");
  return session;
}

export function appRef({ cluster }: Session, { app, namespace = cluster.namespace }: AppOptions): AppRef {
  return { name: app, namespace };
}
