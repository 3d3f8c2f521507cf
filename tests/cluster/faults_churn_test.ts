import assert from "node:assert/strict";
import { churn } from "../../scripts/churn/run.ts";
import { clusterTest } from "../support/cluster.ts";
import { kappCommand } from "../support/process.ts";

// `deno task churn` makes 20 deploys of 800 resources.
for (const [writer, manager] of [["a controller", "busy-controller"], ["a person's script", "kubectl-annotate"]]) {
  clusterTest(`deploys in a row converge while ${writer} keeps changing every object`, async (t) => {
    const options = { command: kappCommand(), namespace: t.namespace, resources: 10, deploys: 3, manager };
    const deploys = await Array.fromAsync(churn(t, options));
    assert.deepEqual(deploys.map(({ problems }) => problems), [[], [], []]);
    assert.ok(deploys.every(({ writes }) => writes > 0));
  });
}
