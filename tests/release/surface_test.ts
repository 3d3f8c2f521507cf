// Whatever the release offered is still offered. record.ts wrote the fixtures from the release itself.
import { clusterTest } from "../support/cluster.ts";
import { commandFacts } from "./commands.ts";
import { exportFacts } from "./exports.ts";
import { assertKept, recorded } from "./facts.ts";
import { outputFacts } from "./outputs.ts";
import { TODAY } from "./program.ts";

clusterTest("the release's commands, flags, variables and .kappconfig keys are kept", async (t) => {
  const released = recorded("commands");
  assertKept(released, await commandFacts(t, TODAY, released));
});

clusterTest("the release's JSON tables, events, routes and library results are kept", async (t) => {
  assertKept(recorded("outputs"), await outputFacts(t, TODAY));
});

Deno.test("the release's exports, options and fields are kept", async () => {
  assertKept(recorded("exports"), await exportFacts(TODAY));
});
