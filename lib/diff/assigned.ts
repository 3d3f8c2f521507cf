// Marks the values that a dry run made up, such as a cluster IP, so that a diff does not show them as final.
import { type Path, replaceAt, valuesAt } from "../resource/path.ts";
import { groupKind, type Resource } from "../resource/resource.ts";
import type { Json } from "../base/json.ts";
import { mapScalars } from "./map_scalars.ts";

const ASSIGNED = "(assigned)";
const EACH = { allIndexes: true } as const;

const SERVICE_ALLOCATIONS: Path[] = [
  ["spec", "clusterIP"],
  ["spec", "clusterIPs", EACH],
  ["spec", "healthCheckNodePort"],
  ["spec", "ports", EACH, "nodePort"],
];

/** The values at these paths that only the prediction has. */
function inventedAt(predicted: Resource, paths: Path[], { given }: { given: Resource[] }): Set<Json> {
  const valuesOf = (resource: Resource) => paths.flatMap((path) => valuesAt(resource, path));
  return new Set(valuesOf(predicted)).difference(new Set(given.flatMap(valuesOf)));
}

/** A dry run's result with `(assigned)` for each value that the server made up, since the real write will get another. */
export function markAssigned(predicted: Resource, { sent, live }: { sent: Resource; live?: Resource }): Resource {
  const given = live ? [sent, live] : [sent];
  const marking = (invented: Set<Json>) => (value: Json) => invented.has(value) ? ASSIGNED : value;
  let result = predicted;
  if (groupKind(predicted) === "/Service") {
    const mark = marking(inventedAt(predicted, SERVICE_ALLOCATIONS, { given }));
    for (const path of SERVICE_ALLOCATIONS) result = replaceAt(result, path, mark);
  }
  // These are copied elsewhere: a Job's UID and name into its selector and labels, a volume's name into its mounts.
  const names = inventedAt(predicted, [["metadata", "uid"], ["metadata", "name"]], { given });
  for (const volume of inventedAt(predicted, [["spec", "volumes", EACH, "name"]], { given })) {
    if (String(volume).startsWith("kube-api-access-")) names.add(volume);
  }
  return names.size > 0 ? mapScalars(result, marking(names)) as Resource : result;
}
