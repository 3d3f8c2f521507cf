/** The tools that race, as the command that each runs for a phase. */
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { collectionPath, type KubeObject } from "../harness/objects.ts";
import type { Stage } from "../harness/stage.ts";
import type { App } from "./app.ts";
import type { FloorItem, FloorJob } from "./floor.ts";

export type Phase = "install" | "unchanged" | "update" | "inspect" | "delete";

export type Contender = {
  name: string;
  /** Only kapp can `inspect`. */
  command(phase: Phase, place: { app: App; namespace: string }): string[];
};

const fileFor = (phase: Phase, app: App) => (phase === "install" || phase === "unchanged" ? app.first : app.second);

export function kappContender(name: string, kapp: string[]): Contender {
  return {
    name,
    command(phase, { app, namespace }) {
      const verb = phase === "delete" || phase === "inspect" ? [phase] : ["deploy", "-f", fileFor(phase, app).file];
      return [...kapp, ...verb, "-a", "shop", "-n", namespace, "--yes"];
    },
  };
}

/** It does not wait at all, because `kubectl wait` visits objects one by one and would flatter the others. */
export function kubectlContender(kubectl: string): Contender {
  return {
    name: "kubectl apply --server-side",
    command(phase, { app, namespace }) {
      const verb = phase === "delete" ? ["delete", "--wait=false"] : ["apply", "--server-side"];
      return [kubectl, "-n", namespace, ...verb, "-f", fileFor(phase, app).file];
    },
  };
}

export function helmContender(helm: string): Contender {
  return {
    name: "helm --wait",
    command(phase, { app, namespace }) {
      const verb = phase === "delete" ? ["uninstall", "shop"] : ["upgrade", "-i", "shop", fileFor(phase, app).chart];
      return [helm, "-n", namespace, ...verb, "--wait", "--timeout=15m"];
    },
  };
}

export function floorContender({ sandbox, dir }: Stage): Contender {
  return {
    name: "Floor",
    command(phase, { app: { first, second }, namespace }) {
      const item = (object: KubeObject): FloorItem => (
        { collection: collectionPath(object, namespace), name: object.metadata.name, body: JSON.stringify(object) }
      );
      const changed = second.objects.filter((object, index) => !isDeepStrictEqual(object, first.objects[index]));
      const job: FloorJob = { namespace, ca: sandbox.ca, items: first.objects.map(item), changed: changed.map(item) };
      const file = join(dir, "floor.json");
      Deno.writeTextFileSync(file, JSON.stringify(job));
      return denoRun(join(import.meta.dirname!, "floor.ts"), phase, file);
    },
  };
}

/** The command for a script that needs no packages. */
export function denoRun(...scriptAndArgs: string[]): string[] {
  return [Deno.execPath(), "run", "-A", "--no-config", "--no-lock", ...scriptAndArgs];
}
