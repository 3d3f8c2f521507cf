/** `deno task sandbox [--dir DIR]`: keeps a sandbox running until it is interrupted. */
import { parseArgs } from "node:util";
import { startSandbox } from "./sandbox.ts";
import { runScript, SandboxError } from "./sandbox_error.ts";

await runScript(async () => {
  const { values } = parseArgs({ args: Deno.args, options: { dir: { type: "string" } } });
  const sandbox = await startSandbox(values);
  for (const signal of ["SIGINT", "SIGTERM"] as const) Deno.addSignalListener(signal, sandbox.stop);
  console.log(`# A sandbox is running at ${sandbox.server}. Ctrl-C stops and removes it. To use it:`);
  console.log(`export KUBECONFIG=${sandbox.kubeconfig}`);
  console.log(`export KAPP_TEST_SANDBOX=${sandbox.dir}`);
  const problem = await sandbox.ended;
  if (problem) throw new SandboxError(`The sandbox stopped: ${problem}`);
  return 0;
});
