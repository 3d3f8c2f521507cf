import { join } from "node:path";
import { lastLines, launch } from "../harness/command.ts";
import { holds, kindsOf, listObjects, nameOf, writeManifests } from "../harness/objects.ts";
import type { Stage } from "../harness/stage.ts";
import { workload } from "../workload.ts";
import { startWriter } from "./writer.ts";

export type ChurnOptions = {
  command: string[];
  namespace: string;
  resources: number;
  deploys: number;
  manager: string;
};

/** `writes` counts the writer's during that deploy. */
export type ChurnedDeploy = { seconds: number; writes: number; problems: string[] };

/** Deploys two revisions of the workload by turns under a busy writer, and checks the cluster after each deploy. */
export async function* churn({ sandbox, api, dir }: Stage, options: ChurnOptions): AsyncGenerator<ChurnedDeploy> {
  const { command, namespace, resources, manager } = options;
  await using writer = startWriter(api, { objects: workload(resources), namespace, manager });
  for (let done = 0; done < options.deploys; done++) {
    const objects = workload(resources, 1 + done % 2);
    const file = writeManifests(join(dir, "churn.yml"), objects);
    const [start, writesBefore] = [performance.now(), writer.writes];
    const args = ["deploy", "-a", "shop", "-n", namespace, "-f", file, "--yes", "--wait-timeout=5m"];
    const outcome = await launch([...command, ...args], sandbox.env).outcome;
    const effort = { seconds: (performance.now() - start) / 1000, writes: writer.writes - writesBefore };

    const found = await listObjects(api, { kinds: kindsOf(objects), namespace });
    const live = new Map(found.map((object) => [nameOf(object), object]));
    const wrong = objects.filter((object) => !holds(live.get(nameOf(object)), object));
    const problems = outcome.code === 0
      ? wrong.map((object) => `${nameOf(object)} differs from its manifest`)
      : [`kapp exited with ${outcome.code}:\n${lastLines(outcome)}`];
    yield { ...effort, problems };
  }
}
