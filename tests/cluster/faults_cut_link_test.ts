import assert from "node:assert/strict";
import { kappContender } from "../../scripts/bench/contenders.ts";
import { overCutLink } from "../../scripts/bench/cut_link.ts";
import { clusterTest } from "../support/cluster.ts";
import { kappCommand } from "../support/process.ts";

// `deno task bench --only cut-link` has 230 resources, 5,000 ReplicaSets and a cut after every 2 MB.
clusterTest(
  "an app with many old ReplicaSets deploys, inspects and deletes over a link that keeps being cut",
  async (t) => {
    const contender = kappContender("kapp", kappCommand());
    const { namespace, phases } = await overCutLink(t, {
      contender,
      resources: 20,
      replicaSets: 100,
      cutEvery: 70_000,
    });
    t.defer(() => t.api.request("DELETE", `/api/v1/namespaces/${namespace}`));

    const cut = phases.filter(({ cuts }) => cuts > 0).map(({ phase }) => phase);
    assert.deepEqual(["update", "inspect", "delete"].filter((phase) => !cut.includes(phase)), []);
    for (const plural of ["deployments", "replicasets"]) {
      assert.deepEqual((await t.api.request("GET", `/apis/apps/v1/namespaces/${namespace}/${plural}`)).body.items, []);
    }
  },
);
