import { Hono } from "hono";
import type { Cluster } from "../kube/cluster.ts";
import type { PlanView } from "../plan/events.ts";
import { KappError, messageOf } from "../resource/errors.ts";
import { ASSETS } from "./assets.ts";
import { guard, newToken } from "./guard.ts";
import { planRoutes } from "./plan_routes.ts";
import { answerProblem } from "./problem.ts";
import type { Session } from "./wire.ts";

export type UiOptions = {
  /** Absent when a saved plan is all there is to show. */
  cluster?: Cluster;
  /** Lists the apps of this namespace only. */
  namespace?: string;
  /** Defaults to a free one. */
  port?: number;
  /** The URL then opens on this plan's ordering graph. It is shown as given, so it must be masked already. */
  plan?: PlanView;
  /** The environment in which `ytt` is looked for and run, for apps whose rules need it. */
  env?: Record<string, string | undefined>;
  /** Stops the server and everything that it is reading. */
  signal: AbortSignal;
};

const LOOPBACK = "127.0.0.1";

/**
 * Serves the read-only web page on loopback. The URL holds the token that every request needs.
 *
 * @throws {KappError} if the port cannot be listened on.
 */
export async function serveUi(options: UiOptions): Promise<{ url: string; finished: Promise<void> }> {
  const { port = 0, plan, signal } = options;
  const token = newToken();
  const site = new Hono().use(guard(token)).route("/:token", await routes(options)).onError(answerProblem);
  signal.throwIfAborted();
  let server: Deno.HttpServer<Deno.NetAddr>;
  try {
    server = Deno.serve({ hostname: LOOPBACK, port, signal, onListen() {} }, (request) => site.fetch(request));
  } catch (cause) {
    const hint = "Choose another port, or none to get a free one.";
    throw new KappError(`Listening on ${LOOPBACK}:${port}: ${messageOf(cause)}`, { cause, hint });
  }
  if (server.addr.hostname !== LOOPBACK) {
    await server.shutdown();
    throw new KappError(
      `The page must be served on ${LOOPBACK} alone, and DENO_SERVE_ADDRESS says otherwise: unset it`,
    );
  }
  return { url: `http://${LOOPBACK}:${server.addr.port}/${token}/${plan ? "#/plan" : ""}`, finished: server.finished };
}

async function routes({ cluster, plan, ...scope }: UiOptions): Promise<Hono> {
  const session: Session = { server: cluster && withoutCredentials(cluster.server), plan: plan?.apps };
  const site = new Hono().get("/api/session", (c) => c.json(session));
  if (cluster) {
    const { clusterRoutes } = await import("./cluster_routes.ts");
    site.route("/api", clusterRoutes(cluster, scope));
  }
  if (plan) site.route("/api", planRoutes(plan));
  return site.get("/*", (c) => {
    const [, token, ...path] = c.req.path.split("/");
    // The page's own URLs are relative, which is how they carry the token. That takes the closing slash.
    if (path.length === 0) return c.redirect(`/${token}/`);
    const asset = ASSETS.get(path.join("/") || "index.html");
    return asset ? c.body(asset.text, 200, { "Content-Type": asset.type }) : c.notFound();
  });
}

function withoutCredentials(server: string): string {
  return server.replace(/\/\/[^/]*@/, "//");
}
