import type { PlanView } from "../model/events.ts";

/**
 * The file of `--change-graph-file-output`. A node is a change or a group of changes, and starts once all the nodes in
 * its `waitsFor` are done. It names objects and holds none of their content.
 */
export function graphJson({ changes, graph }: PlanView): string {
  const nodes = [
    ...changes.map(({ op, wait, ref }) => ({ op, wait, resource: ref })),
    ...graph.groups.map((group) => ({ group })),
  ].map((node, id) => ({ id, ...node, waitsFor: graph.waitsFor[id] ?? [] }));
  return `${JSON.stringify({ version: 1, nodes }, null, 2)}\n`;
}
