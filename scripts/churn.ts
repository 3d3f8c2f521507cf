/**
 * `deno task churn [--deploys 20] [--resources 800] [--manager NAME] [--command KAPP] [--sandbox DIR]`: deploys the
 * workload again and again while a writer keeps changing the annotations and status of every object.
 *
 * By default the writer is a controller, whose fields kapp keeps. With `--manager kubectl-annotate` its writes count as
 * hand edits, so every deploy has to revert all objects while they keep changing.
 */
import { parseArgs } from "node:util";
import { churn } from "./churn/run.ts";
import { commandFrom, wholeNumber } from "./harness/command.ts";
import { freshNamespace } from "./harness/objects.ts";
import { openStage } from "./harness/stage.ts";
import { runScript, SandboxError } from "./sandbox/sandbox_error.ts";

await runScript(async () => {
  const { values } = parseArgs({
    args: Deno.args,
    options: {
      deploys: { type: "string", default: "20" },
      resources: { type: "string", default: "800" },
      manager: { type: "string", default: "busy-controller" },
      command: { type: "string" },
      sandbox: { type: "string" },
    },
  });
  const options = {
    deploys: wholeNumber("deploys", values.deploys),
    resources: wholeNumber("resources", values.resources),
    manager: values.manager,
    command: commandFrom(values.command),
  };
  if (options.resources % 10 !== 0) throw new SandboxError("--resources must be a multiple of 10, a whole service");

  await using stage = await openStage(values.sandbox);
  const namespace = await freshNamespace(stage.api, "churn");
  let [done, passed] = [0, 0];
  for await (const { seconds, writes, problems } of churn(stage, { ...options, namespace })) {
    const verdict = problems.length > 0 ? "FAILED" : "ok";
    console.log(`deploy ${++done} (${seconds.toFixed(1)} s, against ${writes} writes): ${verdict}`);
    if (problems.length > 0) console.log(problems.join("\n").replace(/^/gm, "    "));
    else passed++;
  }
  await stage.api.request("DELETE", `/api/v1/namespaces/${namespace}`);
  console.log(`\n${passed} of ${done} deploys exited 0 and left the cluster equal to the manifests.`);
  return passed === done ? 0 : 1;
});
