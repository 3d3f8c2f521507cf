// Finds where one object must release something exclusive, such as a node port, before another can have it.
import { field, mapField, mapsField, textField, textsField } from "../resource/fields.ts";
import { groupKind, type Resource } from "../resource/resource.ts";
import { KIND } from "../model/kinds.ts";
import { type Change, destroys } from "../model/plan.ts";
import { podTemplateOf } from "../prepare/pod_template.ts";

/** The change `to` needs something that only one object can have, and that the change `from` gives up. */
export type Handover = { from: number; to: number; claim?: { namespace: string; name: string } };

const CLAIM = "claim ";

export function nodePortsOf(service: Resource): number[] {
  const ports = mapsField(service, "spec", "ports").map((port) => port.nodePort);
  return [...ports, field(service, "spec", "healthCheckNodePort")].filter((port) => typeof port === "number");
}

export function clusterIpsOf({ spec }: Resource): string[] {
  const addresses = new Set([textField(spec, "clusterIP") ?? "", ...textsField(spec, "clusterIPs")]);
  return [...addresses].filter((address) => address !== "" && address !== "None");
}

function exclusivesOf(resource: Resource | undefined): string[] {
  if (!resource || groupKind(resource) === KIND.cronJob) return [];
  if (groupKind(resource) === KIND.service) {
    const addresses = clusterIpsOf(resource).map((address) => `address ${address}`);
    return [...nodePortsOf(resource).map((port) => `node port ${port}`), ...addresses];
  }
  const pod = mapField(podTemplateOf(resource), "spec");
  const hostPorts = mapsField(pod, "containers").flatMap((container) => mapsField(container, "ports")).flatMap(
    (port) => {
      const number = port.hostPort || (pod?.hostNetwork === true && port.containerPort);
      return number ? [`host port ${number}/${port.protocol ?? "TCP"}`] : [];
    },
  );
  const claims = mapsField(pod, "volumes").flatMap((volume) => {
    const name = textField(volume, "persistentVolumeClaim", "claimName");
    return name ? [`${CLAIM}${resource.metadata.namespace}/${name}`] : [];
  });
  return [...hostPorts, ...claims];
}

/** Node ports, cluster IPs, host ports and claims that pass between objects. Callers drop the claims that can be shared. */
export function handovers(changes: readonly Change[]): Handover[] {
  const givers = new Map<string, number[]>();
  changes.forEach((change, index) => {
    const kind = groupKind(change.ref);
    // A Job releases what it holds when it finishes. A Service that sets no node ports keeps those allocated to it.
    const moves = change.op === "update" && kind === KIND.service && nodePortsOf(change.desired).length > 0;
    if (!(destroys(change) && kind !== KIND.job) && !moves) return;
    const kept = exclusivesOf(change.desired);
    for (const thing of exclusivesOf(change.live)) {
      if (!kept.includes(thing)) givers.set(thing, [...givers.get(thing) ?? [], index]);
    }
  });
  if (givers.size === 0) return [];
  return changes.flatMap((change, to) => {
    if (change.op !== "create" && change.op !== "update") return [];
    const held = exclusivesOf(change.live);
    return exclusivesOf(change.desired).filter((thing) => !held.includes(thing)).flatMap((thing) => {
      const [namespace, name] = thing.slice(CLAIM.length).split("/");
      const claim = thing.startsWith(CLAIM) ? { namespace, name } : undefined;
      return (givers.get(thing) ?? []).map((from) => ({ from, to, claim }));
    });
  });
}
