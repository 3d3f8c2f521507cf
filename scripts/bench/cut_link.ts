import { freshNamespace } from "../harness/objects.ts";
import type { Stage } from "../harness/stage.ts";
import { startLink } from "../sandbox/link.ts";
import { keepHistory, writeApp } from "./app.ts";
import type { Contender, Phase } from "./contenders.ts";
import { addOldReplicaSets } from "./crowd.ts";
import { measure, type Sample } from "./measure.ts";

export type CutLinkOptions = { contender: Contender; resources: number; replicaSets: number; cutEvery: number };

export type CutLinkPhase = Sample & { phase: Phase; cuts: number; bytes: number };

/** Runs each phase of an app with many old ReplicaSets over a link that keeps being cut. A phase that fails throws. */
export async function overCutLink(
  { sandbox, api, dir }: Stage,
  { contender, resources, replicaSets, cutEvery }: CutLinkOptions,
): Promise<{ namespace: string; phases: CutLinkPhase[] }> {
  const namespace = await freshNamespace(api, "cut");
  const app = writeApp(dir, { resources, adapt: keepHistory });
  const phases: CutLinkPhase[] = [];
  for (const phase of ["install", "unchanged", "update", "inspect", "delete"] as const) {
    using link = await startLink(sandbox, { cutEvery });
    const env = { ...sandbox.env, KUBECONFIG: link.kubeconfig };
    const sample = await measure(contender.command(phase, { app, namespace }), env);
    phases.push({ ...sample, phase, cuts: link.stats.cuts, bytes: link.stats.bytesFromServer });
    if (phase === "install") await addOldReplicaSets(api, { namespace, count: replicaSets });
  }
  return { namespace, phases };
}
