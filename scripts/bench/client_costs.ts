/** The scenarios that measure kapp's own work: planning, sequential round trips and starting. */
import { join } from "node:path";
import { freshNamespace } from "../harness/objects.ts";
import { startFaultProxy } from "../sandbox/fault_proxy.ts";
import { versionAndOrder, withoutPods, writeApp } from "./app.ts";
import { type Bench, RESOURCES, type Scenario } from "./bench.ts";
import { denoRun, type Phase } from "./contenders.ts";
import { measure, measureRepeatedly, type Sample, settle } from "./measure.ts";
import { judged, mebibytes, ratio, seconds, table } from "./report.ts";
import { roundTrips } from "./round_trips.ts";

export const planning: Scenario = async (bench) => {
  const sizes = [RESOURCES, 10 * RESOURCES].map(bench.scaled);
  const [small, large] = [await timePlans(bench, sizes[0]), await timePlans(bench, sizes[1])];
  const rows = [...large].map(([name, sample]) => {
    const base = small.get(name)!;
    return [name, seconds(base), seconds(sample), ratio(sample, { to: base, target: 10 }), mebibytes(sample)];
  });
  return [
    "`deploy --diff-run` with no added delay. Every ConfigMap is versioned, and every Deployment has change rules.",
    table([["Seconds", ...sizes.map((size) => `${size} resources`), "Ratio", "Peak MiB"], ...rows]),
  ];
};

async function timePlans({ sandbox: { env }, api, dir, kapp, runs }: Bench, resources: number) {
  const place = {
    app: writeApp(dir, { resources, adapt: versionAndOrder }),
    namespace: await freshNamespace(api, "plan"),
  };
  const plan = (phase: Phase, ...flags: string[]) =>
    measureRepeatedly([...kapp.command(phase, place), "--diff-run", ...flags], { env, runs });
  const samples = new Map<string, Sample>();
  await settle(api);
  samples.set("install", await plan("install"));
  samples.set("install, without dry runs", await plan("install", "--server-dry-run=false"));
  await measure(kapp.command("install", place), env);
  await settle(api);
  for (const phase of ["unchanged", "update"] as const) samples.set(phase, await plan(phase));
  return samples;
}

export const smallApp: Scenario = async ({ sandbox, api, dir, kapp }) => {
  const resources = 35;
  const place = {
    app: writeApp(dir, { resources, adapt: withoutPods }),
    namespace: await freshNamespace(api, "small"),
  };
  await measure(kapp.command("install", place), sandbox.env);
  await settle(api);
  using proxy = await startFaultProxy(sandbox);
  const env = { ...sandbox.env, KUBECONFIG: proxy.kubeconfig };
  const rounds = await roundTrips(proxy, () => measure(kapp.command("unchanged", place), env));
  return [
    `An unchanged redeploy of ${resources} resources, after connecting.`,
    table([["Sequential round trips", "Requests"], [
      judged(rounds.length, { target: 6, digits: 0 }),
      rounds.flat().length,
    ]]),
  ];
};

export const startUp: Scenario = async ({ sandbox: { env }, api, dir, command, runs }) => {
  const script = join(dir, "empty.js");
  Deno.writeTextFileSync(script, "");
  await settle(api);
  const options = { env, runs: 10 * runs };
  const empty = await measureRepeatedly(denoRun(script), options);
  const version = await measureRepeatedly([...command, "version"], options);
  return [
    `Each program ran ${options.runs} times.`,
    table([
      ["Program", "Seconds", "Peak MiB"],
      ["An empty Deno program", seconds(empty), mebibytes(empty)],
      ["kapp version", seconds(version), mebibytes(version)],
      ["Ratio", ratio(version, { to: empty, target: 4 })],
    ]),
  ];
};
