import { formatDuration } from "../resource/duration.ts";
import { inContext } from "../resource/errors.ts";
import { apiCluster } from "./api_cluster.ts";
import type { Cluster } from "./cluster.ts";
import { credentialSource } from "./credential_source.ts";
import { Credentials } from "./credentials.ts";
import { endpointOf } from "./endpoint.ts";
import { ConnectionError } from "./errors.ts";
import { identityHeaders, type Impersonation } from "./identity_headers.ts";
import { Requester } from "./requester.ts";
import { findTarget, type TargetOptions } from "./target.ts";
import type { RateLimit } from "./throttle.ts";

export type ConnectOptions = TargetOptions & Impersonation & RateLimit & {
  /** Milliseconds that one attempt at a request may take. Without it, only a long silence ends one. */
  requestTimeout?: number;
  /** Milliseconds for which a server that has gone away is tried again. The default is 90 seconds. */
  retryBudget?: number;
  /** Whether an exec plugin may read the terminal. */
  interactive?: boolean;
  /** Gets a line with the timing of each request. */
  onDebug?: (text: string) => void;
};

const MINUTE = 60_000;

/** Reads the configuration. Nothing is dialled or run until the first request. Call `close` when done. */
export async function connect(options: ConnectOptions): Promise<Cluster> {
  try {
    const target = await findTarget(options);
    const endpoint = await endpointOf(target.cluster, options.env);
    const lifetime = new AbortController();
    const source = await credentialSource(target, { ...options, endpoint, signal: lifetime.signal });
    const requester: Requester = new Requester({
      ...options,
      endpoint,
      credentials: new Credentials((request) => {
        if (request.refused && target.user.exec) warnOfWrongClock(requester);
        return source(request);
      }),
      headers: identityHeaders(target.user, options),
      compress: !target.cluster["disable-compression"],
      lifetime: lifetime.signal,
    });
    return apiCluster(requester, {
      server: target.cluster.server.replace(/(?<=\/\/)[^/]*@/, ""),
      namespace: target.namespace,
      close: () => lifetime.abort(new ConnectionError("The connection to the cluster was closed")),
    });
  } catch (error) {
    throw inContext(`Building Kubernetes config${options.kubeconfigYaml ? " (explicit config given)" : ""}`, error);
  }
}

/** Plugins sign and cache tokens by the local clock, and the server's refusal of one says only "Unauthorized". */
function warnOfWrongClock(requester: Requester): void {
  const lead = Math.round((Date.now() - requester.clock.now()) / MINUTE) * MINUTE;
  if (lead === 0) return;
  requester.warn(
    "The server refused the exec plugin's credential, perhaps because this machine's clock is about " +
      `${formatDuration(Math.abs(lead))} ${lead > 0 ? "ahead of" : "behind"} the server's`,
  );
}
