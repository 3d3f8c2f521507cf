import { allContainers, type Pod } from "./pod.ts";

/** Each pod is measured against this alone, so the node holds any number of ordinary pods. */
const NODE_CORES = 64;

const CORES_PER_UNIT: Record<string, number> = { "": 1, m: 1e-3, k: 1e3, M: 1e6, G: 1e9 };

export function hostPorts(pod: Pod): string[] {
  return allContainers(pod).flatMap(({ ports = [] }) => ports).filter(({ hostPort }) => hostPort)
    .map(({ hostPort, protocol }) => `${hostPort}/${protocol}`);
}

/** Why the pod does not fit on the node, in the scheduler's words. */
export function schedulingProblem(
  pod: Pod,
  node: { labels: Record<string, string>; isPortTaken: (port: string) => boolean },
): string | undefined {
  const unavailable = (reason: string) => `0/1 nodes are available: 1 ${reason}.`;
  if (Object.entries(pod.spec.nodeSelector ?? {}).some(([key, value]) => node.labels[key] !== value)) {
    return unavailable("node(s) didn't match Pod's node affinity/selector");
  }
  if (hostPorts(pod).some(node.isPortTaken)) {
    return unavailable("node(s) didn't have free ports for the requested pod ports");
  }
  if (requestedCores(pod) > NODE_CORES) return unavailable("Insufficient cpu");
}

function requestedCores({ spec }: Pod): number {
  return spec.containers.reduce((sum, { resources }) => {
    const [, amount, unit] = (resources?.requests?.cpu ?? "0").match(/^(.*?)([A-Za-z]*)$/)!;
    return sum + Number(amount) * (CORES_PER_UNIT[unit] ?? Infinity);
  }, 0);
}
