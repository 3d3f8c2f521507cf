/** The statuses that a kubelet would report, as pure functions of a pod and how far it has come. */
import { exitCode, neverPulls, probeFailure } from "./conventions.ts";
import { type Container, type ContainerState, type Pod, timestamp, type Warning } from "./pod.ts";

/** One container's status, and the events that go with it. */
export type Outcome = { state: ContainerState; lastState?: ContainerState; ready?: boolean; warnings?: Warning[] };

/** Outcomes by container name. A container without one has not been started. */
export type Outcomes = ReadonlyMap<string, Outcome>;

const CRASH_LOOP_RESTARTS = 3;

/** How a container fares once it is started. `ends` says whether its pod lets it end, rather than restarting it. */
export function started(container: Container, { ends }: { ends: boolean }): Outcome {
  const { name, image } = container;
  if (neverPulls(container)) {
    return {
      state: { waiting: { reason: "ImagePullBackOff", message: "Back-off pulling image" } },
      warnings: [{ reason: "Failed", message: `Failed to pull image "${image}": not found`, container: name }],
    };
  }
  if (!ends && exitCode(container) !== 0) {
    return {
      state: { waiting: { reason: "CrashLoopBackOff", message: "back-off restarting failed container" } },
      lastState: finished(container).state,
      warnings: [{ reason: "BackOff", message: `Back-off restarting failed container ${name}`, container: name }],
    };
  }
  const failure = probeFailure(container);
  return {
    state: { running: { startedAt: timestamp() } },
    ready: !failure,
    warnings: failure ? [{ reason: "Unhealthy", message: `Readiness probe failed: ${failure}`, container: name }] : [],
  };
}

export function finished(container: Container): Outcome {
  const code = exitCode(container);
  const reason = code === 0 ? "Completed" : "Error";
  return { state: { terminated: { exitCode: code, reason, startedAt: timestamp(), finishedAt: timestamp() } } };
}

export function misconfigured({ name }: Container, message: string): Outcome {
  return {
    state: { waiting: { reason: "CreateContainerConfigError", message } },
    warnings: [{ reason: "Failed", message: `Error: ${message}`, container: name }],
  };
}

/** A merge patch of the pod's status. */
export function podStatus({ spec }: Pod, outcomes: Outcomes) {
  const inits = spec.initContainers ?? [];
  const notStarted: Outcome = {
    state: { waiting: { reason: inits.length ? "PodInitializing" : "ContainerCreating" } },
  };
  const outcomeOf = ({ name }: Container) => outcomes.get(name) ?? notStarted;
  const statusOf = (container: Container) => {
    const { state, lastState, ready = false } = outcomeOf(container);
    const { name, image } = container;
    const restartCount = lastState ? CRASH_LOOP_RESTARTS : 0;
    return { name, image, imageID: "", ready, started: Boolean(state.running), restartCount, state, lastState };
  };
  const ready = spec.containers.every((container) => outcomeOf(container).ready);
  const initialized = inits.length === 0 || spec.containers.some(({ name }) => outcomes.has(name));
  return {
    phase: phase(inits.map(outcomeOf), spec.containers.map(outcomeOf)),
    startTime: timestamp(),
    conditions: [
      condition("PodScheduled", true),
      condition("Initialized", initialized),
      condition("ContainersReady", ready),
      condition("Ready", ready),
    ],
    initContainerStatuses: spec.initContainers?.map(statusOf),
    containerStatuses: spec.containers.map(statusOf),
  };
}

export function unschedulableStatus(message: string) {
  return { conditions: [{ ...condition("PodScheduled", false), reason: "Unschedulable", message }] };
}

function phase(inits: Outcome[], containers: Outcome[]): string {
  const failed = ({ state }: Outcome) => Boolean(state.terminated?.exitCode);
  if (inits.some(failed)) return "Failed";
  if (containers.some(({ state, lastState }) => state.waiting && !lastState)) return "Pending";
  if (!containers.every(({ state }) => state.terminated)) return "Running";
  return containers.some(failed) ? "Failed" : "Succeeded";
}

function condition(type: string, holds: boolean) {
  return { type, status: holds ? "True" : "False", lastTransitionTime: timestamp() };
}
