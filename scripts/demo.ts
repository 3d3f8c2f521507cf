/** `deno task demo`: takes the example app through its whole life, on a sandbox that is removed afterwards. */
import { resolve } from "node:path";
import { startSandbox } from "./sandbox/sandbox.ts";
import { runScript, SandboxError } from "./sandbox/sandbox_error.ts";

const STEPS: [explanation: string, args: string][] = [
  ["Deploy the app, and wait until it is ready.", "deploy -a guestbook -f examples/guestbook/v1 --yes"],
  ["The same files again change nothing.", "deploy -a guestbook -f examples/guestbook/v1 --yes"],
  [
    "Version 2 has a new image, setting and password, and drops a ConfigMap. Show the diff, and deploy it.",
    "deploy -a guestbook -f examples/guestbook/v2 --diff-changes --yes",
  ],
  ["List the apps in the namespace.", "list"],
  ["See all that belongs to the app.", "inspect -a guestbook --tree"],
  ["Delete it.", "delete -a guestbook --yes"],
];

Deno.chdir(resolve(import.meta.dirname!, ".."));

await runScript(async () => {
  // kapp runs without the user's proxy variables below, so its packages are fetched here.
  await new Deno.Command(Deno.execPath(), { args: ["cache", "--quiet", "main.ts"] }).spawn().status;
  console.log("Starting a throwaway Kubernetes control plane on this machine.");
  await using sandbox = await startSandbox();

  for (const [explanation, args] of STEPS) {
    console.log(`\n%c# ${explanation}\n%c$ kapp ${args}\n`, "color: cyan", "font-weight: bold");
    const { success, code } = await new Deno.Command(Deno.execPath(), {
      args: ["run", "-A", "--quiet", "main.ts", ...args.split(" ")],
      clearEnv: true,
      env: { ...sandbox.env, ...Deno.noColor && { NO_COLOR: "1" } },
      stdin: "null",
    }).spawn().status;
    if (!success) throw new SandboxError(`kapp ${args} exited with ${code}`);
  }
  console.log("\nThat was the demo. To keep a cluster running for your own experiments: deno task sandbox");
  return 0;
});
