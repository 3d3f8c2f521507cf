import { field, mapField, mapsField, numberField, textField } from "../resource/fields.ts";
import type { Resource } from "../resource/resource.ts";
import type { JsonObject } from "../yaml/json.ts";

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

/** The state of each of a Pod's containers, init containers first. */
export function containersOf(pod: Resource): Container[] {
  return ["initContainerStatuses", "containerStatuses"].flatMap((list) => mapsField(pod, "status", list)).map(read);
}

function read(status: JsonObject): Container {
  const waiting = mapField(status, "state", "waiting");
  return {
    name: textField(status, "name") ?? "",
    ready: field(status, "ready") === true,
    restarts: numberField(status, "restartCount") ?? 0,
    waiting: waiting && readState(waiting),
    terminated: readExit(mapField(status, "state", "terminated")),
    lastExit: readExit(mapField(status, "lastState", "terminated")),
  };
}

function readState(state: JsonObject): ContainerState {
  return { reason: textField(state, "reason") ?? "", message: textField(state, "message") ?? "" };
}

function readExit(state: JsonObject | undefined): ContainerExit | undefined {
  return state && { ...readState(state), exitCode: numberField(state, "exitCode") ?? 0 };
}
