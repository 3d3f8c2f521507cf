/** `deno task yaml-fuzz [--seeds 20000] [--from 1]`: looks for YAML that kubectl reads and kapp refuses or misreads. */
import { parseArgs } from "node:util";
import { findDifferences } from "./differences.ts";

const BATCH = 5000;
const SHOWN = 20;

const { values } = parseArgs({
  options: { seeds: { type: "string", default: "20000" }, from: { type: "string", default: "1" } },
});
const [seeds, from] = [Number(values.seeds), Number(values.from)];
if (!Number.isInteger(seeds) || !Number.isInteger(from) || seeds < 1) {
  console.error("Expected --seeds and --from to be whole numbers, and at least one seed");
  Deno.exit(1);
}

const batches = [];
for (let done = 0; done < seeds; done += BATCH) {
  batches.push(await findDifferences(from + done, Math.min(BATCH, seeds - done)));
}
const differences = batches.flatMap((batch) => batch.differences).sort((a, b) => a.text.length - b.text.length);
for (const difference of differences.slice(0, SHOWN)) console.log(JSON.stringify(difference));
const compared = batches.reduce((sum, batch) => sum + batch.compared, 0);
const refused = differences.filter(({ kapp }) => !kapp).length;
console.log(`kubectl read ${compared} of ${seeds}; kapp misread ${differences.length - refused}, refused ${refused}`);
Deno.exit(differences.length > 0 ? 1 : 0);
