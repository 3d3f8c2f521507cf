// Streams the logs of an app's pods, for `kapp logs` and during a deploy.
import type { Pod } from "../resource/api_types.ts";
import { pause } from "../base/concurrency.ts";
import { messageOf } from "../base/errors.ts";
import { keyOf, refOf } from "../resource/resource.ts";
import { containerStatuses } from "../readiness/containers.ts";
import type { Emit } from "../model/events.ts";
import type { Cluster, LogOptions } from "../kube/cluster.ts";
import { POD } from "../kube/known_types.ts";
import { LiveSet } from "./live_set.ts";

const REOPEN_AFTER = 1000;
const RECHECK = 50;

export function containerNames({ spec }: Pod): string[] {
  return [...spec?.initContainers ?? [], ...spec?.containers ?? []].map(({ name }) => name);
}

/** `run` tells one start of the container from the next. Undefined while it has never started. */
function runOf(pod: Pod, container: string): { run: number; running: boolean } | undefined {
  const { state, restartCount: run = 0 } = containerStatuses(pod).find(({ name }) => name === container) ?? {};
  const running = state?.running !== undefined;
  return running || run > 0 || state?.terminated ? { run, running } : undefined;
}

/** Where log lines go. While `whenRead` returns a promise, the reader is behind, and no more lines are fetched. */
export type LogSink = { emit: Emit; whenRead?: () => Promise<void> | undefined };

/** Emits one container's log, between `log-stream` events that mark its start and end. */
export async function relayLog(cluster: Cluster, pod: Pod, options: LogOptions & LogSink): Promise<void> {
  const { container, emit, follow, signal } = options;
  const source = { pod: pod.metadata.name!, container };
  if (!runOf(pod, container)) return emit({ type: "log-stream", ...source, state: "waiting" });
  emit({ type: "log-stream", ...source, state: "started" });
  try {
    for await (const text of cluster.logs(refOf(pod), options)) {
      emit({ type: "log", ...source, text });
      await options.whenRead?.();
    }
  } catch (error) {
    if (!signal?.aborted) {
      emit({ type: "warning", text: `Reading logs of '${source.pod} > ${container}': ${messageOf(error)}` });
    }
  }
  if (!signal?.aborted) emit({ type: "log-stream", ...source, state: follow ? "stopped" : "ended" });
}

export type FollowOptions = LogSink & {
  selector: string;
  namespaces?: readonly string[];
  /** The containers to follow. `existing` pods were there when following began. */
  choose: (pod: Pod, existing: boolean) => string[];
  /** How far back to go in the logs of existing pods. */
  tailLines?: number;
  signal: AbortSignal;
};

/** Follows logs until the signal aborts, picking up new pods and restarted containers. */
export class LogFollower {
  readonly pods: LiveSet;
  readonly #seen = new Set<string | undefined>();
  /** For each container with something not yet relayed, whether its log is sure to end. */
  readonly #open = new Map<string, boolean>();
  #existing?: Set<string | undefined>;

  constructor(readonly cluster: Cluster, readonly options: FollowOptions) {
    const { selector: labelSelector, namespaces, signal } = options;
    const onChange = (): void => this.#pickUp();
    this.pods = new LiveSet(cluster, { type: POD, labelSelector, namespaces, signal, onChange, onReset: onChange });
    this.pods.started.then(() => {
      this.#existing = new Set(this.pods.all().map(({ metadata }) => metadata.uid));
      this.#pickUp();
    });
  }

  /**
   * Waits briefly for logs to arrive: up to five seconds for finished containers, and half a second for running ones.
   */
  async drain(): Promise<void> {
    const began = performance.now();
    const busy = (elapsed: number): boolean => [...this.#open.values()].some((ends) => elapsed < (ends ? 5000 : 500));
    do await pause(2 * RECHECK); while (busy(performance.now() - began));
  }

  #pickUp(): void {
    for (const pod of this.#existing ? this.pods.all() : []) {
      const { uid } = pod.metadata;
      if (this.#seen.has(uid)) continue;
      this.#seen.add(uid);
      const existing = this.#existing!.has(uid);
      for (const container of this.options.choose(pod, existing)) {
        this.#follow(pod, { container, existing }).catch(() => {});
      }
    }
  }

  async #follow(first: Pod, { container, existing }: { container: string; existing: boolean }): Promise<void> {
    const { emit, whenRead, signal, tailLines } = this.options;
    const { uid = "", name: podName = "" } = first.metadata;
    const id = `${uid} ${container}`;
    let from: Pick<LogOptions, "tailLines" | "sinceTime"> = existing ? { tailLines } : {};
    let finishedRun: number | undefined;
    if (!runOf(first, container)) emit({ type: "log-stream", pod: podName, container, state: "waiting" });
    for (let pod; (pod = this.pods.get(keyOf(first)))?.metadata.uid === uid; await pause(RECHECK, signal)) {
      const state = runOf(pod!, container);
      if (!state || state.run === finishedRun) continue;
      this.#open.set(id, !state.running);
      await relayLog(this.cluster, pod!, { ...from, container, follow: true, emit, whenRead, signal });
      this.#open.delete(id);
      from = { sinceTime: new Date(this.cluster.now()).toISOString().replace(/\.\d+/, "") };
      await pause(REOPEN_AFTER, signal);
      const after = runOf(this.pods.get(keyOf(first)) ?? pod!, container);
      if (after?.run === state.run && !after.running) finishedRun = state.run;
    }
  }
}
