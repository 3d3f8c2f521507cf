import type { ContainerStatus, Pod } from "../resource/api_types.ts";

export type ContainerState = { reason: string; message: string };
export type ContainerExit = ContainerState & { exitCode: number };

export type Container = {
  name: string;
  ready: boolean;
  restarts: number;
  waiting?: ContainerState;
  terminated?: ContainerExit;
  /** How the run before the current one ended. */
  lastExit?: ContainerExit;
};

export const CRASH_LOOP = "CrashLoopBackOff";

/** The kubelet alternates between these two for as long as a pull fails. */
export const PULL_FAILURES = ["ErrImagePull", "ImagePullBackOff"];

/** What the kubelet reports on each of a Pod's containers, init containers first. */
export function containerStatuses({ status }: Pod): ContainerStatus[] {
  return [status?.initContainerStatuses, status?.containerStatuses].flat().flatMap((each) => each ?? []);
}

export function containersOf(pod: Pod): Container[] {
  return containerStatuses(pod).map(({ name, ready, restartCount, state, lastState }) => ({
    name,
    ready,
    restarts: restartCount,
    waiting: state?.waiting && readState(state.waiting),
    terminated: state?.terminated && readExit(state.terminated),
    lastExit: lastState?.terminated && readExit(lastState.terminated),
  }));
}

function readState({ reason = "", message = "" }: Partial<ContainerState>): ContainerState {
  return { reason, message };
}

function readExit(exit: Partial<ContainerExit>): ContainerExit {
  return { ...readState(exit), exitCode: exit.exitCode ?? 0 };
}
