import type { Cluster } from "../../kube/cluster.ts";
import type { PlanView } from "../../model/events.ts";
import { openCluster } from "../connection.ts";
import type { Invocation } from "../invocation.ts";

export async function runUi(invocation: Invocation): Promise<void> {
  const { flags } = invocation;
  await serveUntilInterrupted(invocation, {
    title: "UI server",
    cluster: await openCluster(invocation),
    namespace: flags.get("namespace") || undefined,
    port: flags.get("port"),
  });
}

export async function serveUntilInterrupted(
  { host: { signal }, output }: Invocation,
  { title, ...options }: { title: string; cluster: Cluster; namespace?: string; port?: number; plan?: PlanView },
): Promise<void> {
  const { serveUi } = await import("../../web/server.ts");
  const { url, finished } = await serveUi({ ...options, signal });
  // A JSON document is written only at exit, when the address is of no more use.
  if (output.mode === "json") output.notice(`${title}: ${url}`);
  else output.block(`${title}: ${url}\n`);
  await finished;
  signal.throwIfAborted();
}
