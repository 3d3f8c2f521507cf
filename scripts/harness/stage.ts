import { AdminApi } from "../sandbox/admin_api.ts";
import { attachSandbox, type Sandbox, startSandbox } from "../sandbox/sandbox.ts";

/** Where a script's runs happen: a cluster, an administrator's client for it, and a directory for manifests. */
export type Stage = { sandbox: Sandbox; api: AdminApi; dir: string };

/** Starts a sandbox that ends with the stage, or uses the one that runs in `sandboxDir`. */
export async function openStage(sandboxDir: string | undefined): Promise<Stage & AsyncDisposable> {
  await using cleanUps = new AsyncDisposableStack();
  const sandbox = sandboxDir ? attachSandbox(sandboxDir) : cleanUps.use(await startSandbox());
  const api = cleanUps.adopt(new AdminApi(sandbox), (opened) => opened.close());
  const dir = cleanUps.adopt(Deno.makeTempDirSync({ prefix: "kapp-stage-" }), (made) => {
    Deno.removeSync(made, { recursive: true });
  });
  const owned = cleanUps.move();
  return { sandbox, api, dir, [Symbol.asyncDispose]: () => owned.disposeAsync() };
}
