import { orThrow } from "../../workflow/change/outcome.ts";
import { deploy } from "../../workflow/change/deploy.ts";
import { startChangeRun } from "../change_run.ts";
import { openCluster } from "../connection.ts";
import { deployOptions } from "../deploy_options.ts";
import type { Invocation } from "../invocation.ts";

export async function runDeploy(invocation: Invocation): Promise<void> {
  const cluster = await openCluster(invocation);
  const run = startChangeRun(invocation, { cluster });
  await run.conclude(await deploy(cluster, { ...run.options, ...deployOptions(invocation, cluster) }).then(orThrow));
}
