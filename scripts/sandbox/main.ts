/** `deno task sandbox [--dir DIR] [--kubernetes 1.29]`: keeps a sandbox running until it is interrupted. */
import { parseArgs } from "node:util";
import { checkedVersion } from "./kubernetes_version.ts";
import { KUBERNETES_MINOR } from "./program_catalog.ts";
import { startSandbox } from "./sandbox.ts";
import { runScript, SandboxError } from "./sandbox_error.ts";

await runScript(async () => {
  const { values } = parseArgs({
    args: Deno.args,
    options: { dir: { type: "string" }, kubernetes: { type: "string", default: KUBERNETES_MINOR } },
  });
  const sandbox = await startSandbox({
    dir: values.dir,
    kubernetes: checkedVersion(values.kubernetes, "--kubernetes"),
  });
  for (const signal of ["SIGINT", "SIGTERM"] as const) Deno.addSignalListener(signal, sandbox.stop);
  console.log(`# A sandbox is running at ${sandbox.server}. Ctrl-C stops and removes it. To use it:`);
  console.log(`export KUBECONFIG=${sandbox.kubeconfig}`);
  console.log(`export KAPP_TEST_SANDBOX=${sandbox.dir}`);
  const problem = await sandbox.ended;
  if (problem) throw new SandboxError(`The sandbox stopped: ${problem}`);
  return 0;
});
