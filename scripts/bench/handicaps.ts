/** The scenarios that compare kapp with itself, under a circumstance that should not slow it. */
import { freshNamespace } from "../harness/objects.ts";
import { startLink } from "../sandbox/link.ts";
import { keepHistory, writeApp } from "./app.ts";
import { type Bench, RESOURCES, ROUND_TRIP, type Scenario } from "./bench.ts";
import type { Phase } from "./contenders.ts";
import { addDefinitions, addNamespaces, addOldReplicaSets } from "./crowd.ts";
import { overCutLink } from "./cut_link.ts";
import { medians, timeCourse, type Timings } from "./lifecycle.ts";
import { measure, measureRepeatedly, settle } from "./measure.ts";
import { mebibytes, ratioRow, seconds, table, type Targets, timingHeader, timingRow } from "./report.ts";

const PHASES: Phase[] = ["install", "unchanged", "update", "inspect", "delete"];
/** "No slower", with a tenth allowed for noise. */
const NO_SLOWER = 1.1;
const DEPLOYS_NO_SLOWER: Targets = { install: NO_SLOWER, unchanged: NO_SLOWER, update: NO_SLOWER };

export const limitedAccount: Scenario = (bench) =>
  handicap(bench, {
    name: "An account limited to the namespace",
    limited: true,
    targets: { ...DEPLOYS_NO_SLOWER, inspect: NO_SLOWER, delete: NO_SLOWER },
  });

export const manyDefinitions: Scenario = (bench) => {
  const count = bench.scaled(500);
  return handicap(bench, { name: `${count} unrelated CRDs`, prepare: () => addDefinitions(bench.api, count) });
};

export const manyNamespaces: Scenario = (bench) => {
  const count = bench.scaled(1000);
  return handicap(bench, { name: `${count} other namespaces`, prepare: () => addNamespaces(bench.api, count) });
};

export const oldReplicaSets: Scenario = async (bench) => {
  const { sandbox, api, kapp, runs } = bench;
  const [resources, count] = [RESOURCES, 5000].map(bench.scaled);
  const place = {
    app: writeApp(bench.dir, { resources, adapt: keepHistory }),
    namespace: await freshNamespace(api, "old"),
  };
  using link = await startLink(sandbox, { roundTrip: ROUND_TRIP });
  const env = { ...sandbox.env, KUBECONFIG: link.kubeconfig };
  const redeploy = async (): Promise<Timings> => {
    await settle(api);
    return { unchanged: await measureRepeatedly(kapp.command("unchanged", place), { env, runs }) };
  };
  await measure(kapp.command("install", place), env);
  const plain = await redeploy();
  await addOldReplicaSets(api, { namespace: place.namespace, count });
  const burdened = await redeploy();
  return comparison(`${count} old ReplicaSets`, { resources, plain, burdened, targets: { unchanged: 1.5 } });
};

export const cutLink: Scenario = async (bench) => {
  const [resources, replicaSets] = [230, 5000].map(bench.scaled);
  // Any less, and the link could not carry the answer to discovery.
  const cutEvery = Math.max(bench.scaled(2_000_000), 100_000);
  const { phases } = await overCutLink(bench, { contender: bench.kapp, resources, replicaSets, cutEvery });
  return [
    `${resources} resources and, after the install, ${replicaSets} old ReplicaSets, over a link that is cut after ` +
    `every ${cutEvery / 1e6} MB. Each phase ran once, and succeeded.`,
    table([
      ["Phase", "Seconds", "Cuts", "MB received", "Peak MiB"],
      ...phases.map((each) => [each.phase, seconds(each), each.cuts, (each.bytes / 1e6).toFixed(1), mebibytes(each)]),
    ]),
  ];
};

async function handicap(
  bench: Bench,
  options: { name: string; prepare?: () => Promise<void>; limited?: boolean; targets?: Targets },
): Promise<string[]> {
  const resources = bench.scaled(RESOURCES);
  const course = {
    app: writeApp(bench.dir, { resources }),
    phases: PHASES,
    roundTrip: ROUND_TRIP,
    contender: bench.kapp,
  };
  const time = async (limited?: boolean): Promise<Timings> => {
    const runs: Timings[] = [];
    while (runs.length < bench.runs) runs.push(await timeCourse(bench, { ...course, limited }));
    return medians(runs);
  };
  const plain = await time();
  await options.prepare?.();
  const burdened = await time(options.limited);
  return comparison(options.name, { resources, plain, burdened, targets: options.targets ?? DEPLOYS_NO_SLOWER });
}

function comparison(
  name: string,
  { resources, plain, burdened, targets }: { resources: number; plain: Timings; burdened: Timings; targets: Targets },
): string[] {
  return [
    `${resources} resources, with ${ROUND_TRIP} ms added to each round trip.`,
    table([
      timingHeader(Object.keys(plain) as Phase[]),
      timingRow("An administrator on a plain cluster", plain),
      timingRow(name, burdened),
      ratioRow("Ratio", { timings: burdened, to: plain, targets }),
    ]),
  ];
}
