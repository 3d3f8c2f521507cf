// Writes fixtures/release from the release itself, never from today's program. Run it to record more of the release:
//
//     deno test -A --no-check tests/release/record.ts
import { join } from "node:path";
import { clusterTest } from "../support/cluster.ts";
import { fixturePath } from "../support/paths.ts";
import { commandFacts } from "./commands.ts";
import { exportFacts } from "./exports.ts";
import type { Facts } from "./facts.ts";
import { outputFacts } from "./outputs.ts";
import { livePast } from "./past.ts";
import { released, runner } from "./program.ts";
import { store } from "./stored.ts";

/** One heading to a line. */
function write(name: string, facts: Facts): void {
  const lines = Object.keys(facts).sort().map((heading) =>
    `  ${JSON.stringify(heading)}: ${JSON.stringify(facts[heading])}`
  );
  Deno.writeTextFileSync(fixturePath("release", `${name}.json`), `{\n${lines.join(",\n")}\n}\n`);
}

clusterTest("record commands and exports", async (t) => {
  const release = await released(t);
  await runner(t, release)("config init -a shop -f k8s");
  Deno.writeTextFileSync(
    fixturePath("release", "starter.kappconfig"),
    Deno.readTextFileSync(join(t.dir, ".kappconfig")),
  );
  write("commands", await commandFacts(t, release));
  write("exports", await exportFacts(release));
});

clusterTest("record stored samples", async (t) => await store(t, await livePast(t, await released(t))));

// Which events a run gives depends a little on timing, so only what every run gave is kept.
const runs: Facts[] = [];
for (const round of [1, 2, 3]) {
  clusterTest(`record outputs, round ${round}`, async (t) => {
    runs.push(await outputFacts(t, await released(t)));
    const always = Object.entries(runs[0])
      .map(([heading, all]) => [heading, all.filter((one) => runs.every((run) => run[heading]?.includes(one)))]);
    write("outputs", Object.fromEntries(always));
  });
}
