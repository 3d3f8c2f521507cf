/** The apps that the benchmark deploys, and their files. */
import { join } from "node:path";
import { dump } from "../js_yaml.ts";
import type { KubeObject } from "../harness/objects.ts";
import { workload } from "../workload.ts";

/** One revision of an app. `chart` is a Helm chart whose only template is `file`. */
export type Revision = { objects: KubeObject[]; chart: string; file: string };

export type App = { first: Revision; second: Revision };

/** Writes two revisions of the workload under `dir`. `adapt` edits each object in place. */
export function writeApp(
  dir: string,
  { resources, adapt }: { resources: number; adapt?: (object: KubeObject) => void },
): App {
  const [first, second] = [1, 2].map((number): Revision => {
    const objects: KubeObject[] = workload(resources, number);
    if (adapt) objects.forEach(adapt);
    const chart = Deno.makeTempDirSync({ dir });
    const file = join(chart, "templates", "app.yaml");
    Deno.mkdirSync(join(chart, "templates"));
    Deno.writeTextFileSync(
      join(chart, "Chart.yaml"),
      dump({ apiVersion: "v2", name: "shop", version: `${number}.0.0` }),
    );
    Deno.writeTextFileSync(file, objects.map((object) => dump(object, { noRefs: true })).join("---\n"));
    return { objects, chart, file };
  });
  return { first, second };
}

/** Lets an app be ready although its last service is cut short of the ServiceAccount that its pods need. */
export function withoutPods(object: KubeObject): void {
  if (object.kind === "Deployment") object.spec.replicas = 0;
}

/** Stops the Deployment controller from trimming old ReplicaSets. */
export function keepHistory(object: KubeObject): void {
  if (object.kind === "Deployment") object.spec.revisionHistoryLimit = 100_000;
}

/**
 * Makes each ConfigMap versioned, and orders each Deployment after all ConfigMaps and each worker after its own web
 * server. The Deployments run no pods, since only planning is timed.
 */
export function versionAndOrder({ kind, metadata, spec }: KubeObject): void {
  if (kind === "ConfigMap") {
    metadata.annotations = { "kapp.k14s.io/versioned": "", "kapp.k14s.io/change-group": "shop.example.com/config" };
  }
  if (kind !== "Deployment") return;
  spec.replicas = 0;
  metadata.annotations = {
    "kapp.k14s.io/change-group": `shop.example.com/${metadata.name}`,
    "kapp.k14s.io/change-rule": "upsert after upserting shop.example.com/config",
    ...metadata.name.endsWith("-worker") &&
      { "kapp.k14s.io/change-rule.web": `upsert after upserting shop.example.com/${metadata.labels.service}-web` },
  };
}
