import { setTimeout as sleep } from "node:timers/promises";
import { exitCode, generatedSecret, runTime } from "./conventions.ts";
import { NODE_NAME, type NodeState } from "./node_state.ts";
import { type Container, type Pod, timestamp, type Warning } from "./pod.ts";
import { finished, misconfigured, type Outcome, podStatus, started, unschedulableStatus } from "./pod_status.ts";
import { environmentNeeds, volumeNeeds } from "./references.ts";

/** Long enough for a client to see that a new pod is not ready yet. */
const START_DELAY = 200;

/** The least time between two looks at what blocks a pod, so that stuck pods cost little on a busy cluster. */
const RECHECK_DELAY = 250;

/** One pod's life: scheduling, volumes, init containers, containers, and deletion. */
export class PodRun {
  /** The pod as last seen. */
  pod: Pod;
  readonly #node: NodeState;
  readonly #path: string;
  readonly #abort = new AbortController();
  readonly #outcomes = new Map<string, Outcome>();
  readonly #warned = new Set<string>();

  constructor(pod: Pod, node: NodeState) {
    this.pod = pod;
    this.#node = node;
    this.#path = `namespaces/${pod.metadata.namespace}/pods/${pod.metadata.name}`;
    if (pod.metadata.deletionTimestamp) this.#terminate();
    else {
      this.#live().catch((error) => {
        if (!this.#abort.signal.aborted) console.error(`${this.#path}:`, error);
      });
    }
  }

  update(pod: Pod): void {
    this.pod = pod;
    if (pod.metadata.deletionTimestamp && !this.#abort.signal.aborted) this.#terminate();
  }

  /** To be called once the pod is gone. */
  forget(): void {
    this.#abort.abort();
    this.#node.release(this.pod.metadata.uid);
  }

  #terminate(): void {
    this.#abort.abort();
    const preconditions = { uid: this.pod.metadata.uid };
    this.#node.api.send("DELETE", this.#path, { gracePeriodSeconds: 0, preconditions });
  }

  async #live(): Promise<void> {
    if (!this.pod.spec.nodeName) await this.#schedule();
    await this.#sleep(START_DELAY);
    await this.#mountVolumes();
    if (await this.#runInitContainers()) await this.#runContainers();
  }

  async #schedule(): Promise<void> {
    await this.#whileBlocked(() => this.#node.place(this.pod), async (message) => {
      await this.#warn({ reason: "FailedScheduling", message });
      await this.#patchStatus(unschedulableStatus(message));
    });
    const { name, uid } = this.pod.metadata;
    await this.#node.api.send("POST", `${this.#path}/binding`, {
      metadata: { name, uid },
      target: { name: NODE_NAME },
    });
  }

  async #mountVolumes(): Promise<void> {
    const blocked = async (reason: string, message: string) => {
      await this.#warn({ reason, message });
      await this.#report();
    };
    await this.#whileBlocked(
      () => this.#node.attach(this.pod, this.#abort.signal),
      (problem) => blocked("FailedAttachVolume", problem),
    );
    for (const volume of this.pod.spec.volumes ?? []) {
      await this.#whileBlocked(
        () => this.#node.unmet(this.pod.metadata.namespace, volumeNeeds(volume)),
        (problem) => blocked("FailedMount", `MountVolume.SetUp failed for volume "${volume.name}" : ${problem}`),
      );
    }
  }

  /** Resolves to whether they all succeeded. */
  async #runInitContainers(): Promise<boolean> {
    for (const container of this.pod.spec.initContainers ?? []) {
      const isSidecar = container.restartPolicy === "Always";
      const { state } = await this.#start(container, { ends: this.#ends && !isSidecar });
      if (state.running && isSidecar) continue;
      if (state.running) await this.#finish([container]);
      if (!state.running || exitCode(container) !== 0) {
        await this.#report();
        return false;
      }
    }
    return true;
  }

  async #runContainers(): Promise<void> {
    const { containers } = this.pod.spec;
    const outcomes = await Promise.all(containers.map((container) => this.#start(container, { ends: this.#ends })));
    if (this.#ends && outcomes.every(({ state }) => state.running)) await this.#finish(containers);
    await this.#report();
  }

  get #ends(): boolean {
    return this.pod.spec.restartPolicy !== "Always";
  }

  async #start(container: Container, options: { ends: boolean }): Promise<Outcome> {
    await this.#whileBlocked(
      () => this.#node.unmet(this.pod.metadata.namespace, environmentNeeds(container)),
      (problem) => {
        this.#outcomes.set(container.name, misconfigured(container, problem));
        return this.#report();
      },
    );
    const outcome = started(container, options);
    this.#outcomes.set(container.name, outcome);
    return outcome;
  }

  async #finish(containers: Container[]): Promise<void> {
    const duration = Math.max(...containers.map(runTime));
    if (duration > 0) {
      await this.#report();
      await this.#sleep(duration);
    }
    for (const container of containers) {
      const name = generatedSecret(container);
      const secrets = `namespaces/${this.pod.metadata.namespace}/secrets`;
      if (name) await this.#node.api.send("POST", secrets, { metadata: { name } });
      this.#outcomes.set(container.name, finished(container));
    }
  }

  /** Waits until `check` finds no problem, and reports each problem once. */
  async #whileBlocked(
    check: () => string | undefined | Promise<string | undefined>,
    report: (problem: string) => Promise<void>,
  ): Promise<void> {
    for (let reported: string | undefined;;) {
      const change = this.#node.nextChange;
      const problem = await check();
      if (problem === undefined) return;
      if (problem !== reported) await report(reported = problem);
      await change;
      await this.#sleep(RECHECK_DELAY);
    }
  }

  /** Events go first, so that whoever sees the status can also find its explanation. */
  async #report(): Promise<void> {
    for (const warning of [...this.#outcomes.values()].flatMap(({ warnings = [] }) => warnings)) {
      await this.#warn(warning);
    }
    const status = podStatus(this.pod, this.#outcomes);
    await this.#patchStatus(status);
    if (status.phase === "Succeeded" || status.phase === "Failed") this.#node.release(this.pod.metadata.uid);
  }

  async #patchStatus(status: object): Promise<void> {
    this.#abort.signal.throwIfAborted();
    await this.#node.api.send("PATCH", `${this.#path}/status`, { metadata: { uid: this.pod.metadata.uid }, status });
  }

  async #warn(warning: Warning): Promise<void> {
    const key = JSON.stringify(warning);
    if (this.#warned.has(key)) return;
    this.#warned.add(key);
    const { reason, message, container } = warning;
    const { name, namespace, uid } = this.pod.metadata;
    const list = this.pod.spec.containers.some(({ name }) => name === container) ? "containers" : "initContainers";
    const fieldPath = container && `spec.${list}{${container}}`;
    await this.#node.api.send("POST", `namespaces/${namespace}/events`, {
      metadata: { generateName: `${name}-` },
      involvedObject: { apiVersion: "v1", kind: "Pod", name, namespace, uid, fieldPath },
      type: "Warning",
      reason,
      message,
      source: { component: reason === "FailedScheduling" ? "default-scheduler" : "kubelet" },
      count: 1,
      firstTimestamp: timestamp(),
      lastTimestamp: timestamp(),
    });
  }

  #sleep(duration: number): Promise<void> {
    return sleep(Math.min(duration, 2 ** 31 - 1), undefined, { signal: this.#abort.signal });
  }
}
