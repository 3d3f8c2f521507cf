/** Takes an app through its phases in a fresh namespace, to time them or to count their requests. */
import { join } from "node:path";
import { freshNamespace } from "../harness/objects.ts";
import type { Stage } from "../harness/stage.ts";
import { createAccount } from "../sandbox/accounts.ts";
import { startFaultProxy } from "../sandbox/fault_proxy.ts";
import { isWatch, isWrite, type LoggedRequest } from "../sandbox/fault_rules.ts";
import { writeKubeconfig } from "../sandbox/kubeconfig.ts";
import { startLink } from "../sandbox/link.ts";
import type { App } from "./app.ts";
import type { Contender, Phase } from "./contenders.ts";
import { measure, type Sample, settle, summarise } from "./measure.ts";

export type Course = {
  app: App;
  phases: Phase[];
  roundTrip: number;
  /** Runs as an account that may do anything in the app's namespace, and nothing elsewhere. */
  limited?: boolean;
};

export type Timings = Partial<Record<Phase, Sample>>;

export type RequestCounts = { reads: number; watches: number; dryRuns: number; writes: number };

/** The link only relays encrypted bytes, so it takes little from the timed process. */
export async function timeCourse(stage: Stage, { contender, ...course }: Course & { contender: Contender }) {
  using link = await startLink(stage.sandbox, { roundTrip: course.roundTrip });
  const timings: Timings = {};
  await runCourse(stage, {
    ...course,
    contender,
    server: link.server,
    onPhase: (phase, sample) => timings[phase] = sample,
  });
  return timings;
}

/** The logging proxy is slow, so counting is a run of its own. */
export async function countCourse(stage: Stage, course: Course & { contender: Contender }) {
  using proxy = await startFaultProxy(stage.sandbox);
  const counts = new Map<Phase, RequestCounts>();
  const onPhase = (phase: Phase) => counts.set(phase, tally(proxy.requests.splice(0)));
  await runCourse(stage, { ...course, server: proxy.server, onPhase });
  return counts;
}

export function medians(runs: Timings[]): Timings {
  const phases = Object.keys(runs[0]) as Phase[];
  return Object.fromEntries(phases.map((phase) => [phase, summarise(runs.map((run) => run[phase]!))]));
}

function tally(requests: LoggedRequest[]): RequestCounts {
  const [watches, writes] = [isWatch, isWrite].map((sort) => requests.filter(sort).length);
  const dryRuns = requests.filter(({ query }) => "dryRun" in query).length;
  return { reads: requests.length - watches - writes - dryRuns, watches, dryRuns, writes };
}

async function runCourse(
  { sandbox, api, dir }: Stage,
  options: Course & { contender: Contender; server: string; onPhase: (phase: Phase, sample: Sample) => void },
): Promise<void> {
  const { contender, app, server } = options;
  const namespace = await freshNamespace(api, "bench");
  const rules = [{ apiGroups: ["*"], resources: ["*"], verbs: ["*"] }];
  const { token } = options.limited ? await createAccount(sandbox, { namespace, rules }) : sandbox;
  const kubeconfig = writeKubeconfig(join(dir, "kubeconfig"), { server, ca: sandbox.ca, user: { token } });
  for (const phase of options.phases) {
    const command = contender.command(phase, { app, namespace });
    await settle(api);
    const sample = await measure(command, { ...sandbox.env, KUBECONFIG: kubeconfig });
    console.error(`  ${contender.name}, ${phase}: ${sample.seconds.toFixed(2)} s`);
    options.onPhase(phase, sample);
  }
  // Events would pile up from run to run. Deleting the whole namespace would take far longer.
  await api.request("DELETE", `/api/v1/namespaces/${namespace}/events`);
}
