import type { NodeApi } from "./node_api.ts";
import type { Pod } from "./pod.ts";
import type { Need } from "./references.ts";
import { hostPorts, schedulingProblem } from "./scheduling.ts";

export const NODE_NAME = "fake-node";

/** What pods compete for and wait on: the node's labels, its host ports, claims, Secrets and ConfigMaps. */
export class NodeState {
  readonly api: NodeApi;
  #labels: Record<string, string> = {};
  /** `kind/namespace/name` of each Secret and ConfigMap, which spares a request for every pod that uses one. */
  readonly #present = new Set<string>();
  readonly #portHolders = new Map<string, string>();
  readonly #claimHolders = new Map<string, { pod: Pod; claims: string[] }>();
  #change = Promise.withResolvers<void>();

  constructor(api: NodeApi) {
    this.api = api;
  }

  /** Resolves the next time that a blocked pod might be able to go on. */
  get nextChange(): Promise<void> {
    return this.#change.promise;
  }

  setLabels(labels: Record<string, string>): void {
    this.#labels = labels;
    this.#announceChange();
  }

  setPresent(key: string, present: boolean): void {
    if (!present) return void this.#present.delete(key);
    this.#present.add(key);
    this.#announceChange();
  }

  /** Reserves the pod's host ports, or says why it does not fit. */
  place(pod: Pod): string | undefined {
    const problem = schedulingProblem(pod, {
      labels: this.#labels,
      isPortTaken: (port) => this.#portHolders.has(port),
    });
    if (!problem) hostPorts(pod).forEach((port) => this.#portHolders.set(port, pod.metadata.uid));
    return problem;
  }

  /** The kubelet's words for the first need that is not met. */
  async unmet(namespace: string, needs: Need[]): Promise<string | undefined> {
    for (const { kind, name, key } of needs) {
      if (key === undefined && this.#present.has(`${kind}/${namespace}/${name}`)) continue;
      const { status, body } = await this.api.send("GET", `namespaces/${namespace}/${kind.toLowerCase()}s/${name}`);
      if (status !== 200) return `${kind.toLowerCase()} "${name}" not found`;
      if (key !== undefined && !Object.hasOwn(body.data ?? {}, key)) {
        return `couldn't find key ${key} in ${kind} ${namespace}/${name}`;
      }
    }
  }

  /**
   * Attaches the pod's single-writer claims, or says who holds one. Workloads behave as if each had a node of its
   * own: the pods of one share a claim, and those of two do not.
   */
  async attach(pod: Pod, signal: AbortSignal): Promise<string | undefined> {
    const claims = await this.#singleWriterClaims(pod);
    signal.throwIfAborted();
    if (claims.length === 0) return undefined;
    for (const { pod: holder, claims: held } of this.#claimHolders.values()) {
      if (holder.metadata.namespace !== pod.metadata.namespace || workloadOf(holder) === workloadOf(pod)) continue;
      const claim = claims.find((name) => held.includes(name));
      if (claim) {
        return `Multi-Attach error for volume "${claim}" Volume is already used by pod(s) ${holder.metadata.name}`;
      }
    }
    this.#claimHolders.set(pod.metadata.uid, { pod, claims });
  }

  /** Frees what a pod held, once it has ended or is gone. */
  release(uid: string): void {
    for (const [port, holder] of this.#portHolders) if (holder === uid) this.#portHolders.delete(port);
    this.#claimHolders.delete(uid);
    this.#announceChange();
  }

  async #singleWriterClaims({ metadata, spec }: Pod): Promise<string[]> {
    const claims: string[] = [];
    for (const name of (spec.volumes ?? []).flatMap((volume) => volume.persistentVolumeClaim?.claimName ?? [])) {
      const { body } = await this.api.send("GET", `namespaces/${metadata.namespace}/persistentvolumeclaims/${name}`);
      if (body.spec?.accessModes.every((mode: string) => mode.startsWith("ReadWriteOnce"))) claims.push(name);
    }
    return claims;
  }

  #announceChange(): void {
    this.#change.resolve();
    this.#change = Promise.withResolvers();
  }
}

/** The ReplicaSets of one Deployment count as one workload. */
function workloadOf({ metadata }: Pod): string {
  const owner = metadata.ownerReferences?.find(({ controller }) => controller);
  if (!owner) return `Pod/${metadata.name}`;
  return `${owner.kind}/${owner.name.replace(`-${metadata.labels?.["pod-template-hash"]}`, "")}`;
}
