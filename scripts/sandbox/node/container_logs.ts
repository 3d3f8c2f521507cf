import { logLines } from "./conventions.ts";
import { allContainers, type Pod, timestamp } from "./pod.ts";

/** Answers as a kubelet's `/containerLogs` does, except that a followed log ends after its last line. */
export function containerLogs(pod: Pod | undefined, name: string, query: URLSearchParams): Response {
  const container = pod && allContainers(pod).find((candidate) => candidate.name === name);
  if (!container) return new Response(`container "${name}" not found`, { status: 404 });

  const statuses = [...pod.status.initContainerStatuses ?? [], ...pod.status.containerStatuses ?? []];
  const { state, lastState } = statuses.find((status) => status.name === name) ?? {};
  const where = `container "${name}" in pod "${pod.metadata.name}"`;
  if (!lastState?.terminated) {
    if (query.get("previous") === "true") {
      return new Response(`previous terminated ${where} not found`, { status: 400 });
    }
    if (state?.waiting) return new Response(`${where} is waiting to start: ${state.waiting.reason}`, { status: 400 });
  }

  const lines = logLines(container);
  const tail = lines.slice(Math.max(0, lines.length - Number(query.get("tailLines") ?? Infinity)));
  const prefix = query.get("timestamps") === "true" ? `${timestamp()} ` : "";
  return new Response(tail.map((line) => `${prefix}${line}\n`).join(""));
}
