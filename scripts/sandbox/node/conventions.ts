/** Nothing runs on the simulated node. What a container would do is read from its image's name and its command. */
import type { Container } from "./pod.ts";

type Command = Pick<Container, "command" | "args">;

function script({ command = [], args = [] }: Command): string {
  return [...command, ...args].join(" ");
}

export function neverPulls({ image }: Container): boolean {
  return image.includes("missing");
}

/** The first `exit N` decides, since real scripts often leave early on success. A final `false` gives 1. */
export function exitCode(command: Command): number {
  const text = script(command);
  return Number(text.match(/exit (\d+)/)?.[1] ?? (/(^|[ /])false$/.test(text) ? 1 : 0));
}

/** How long a container that ends takes to do so, in milliseconds. */
export function runTime(container: Container): number {
  return Number(script(container).match(/sleep (\d+)/)?.[1] ?? 0) * 1000;
}

export function logLines(container: Container): string[] {
  return [...script(container).matchAll(/echo ["']?([^;"'&\n]+)/g)].map(([, text]) => text.trim());
}

/** What the kubelet would say of a readiness probe whose path contains `fail`, or whose command fails. */
export function probeFailure({ readinessProbe: probe }: Container): string | undefined {
  if (probe?.httpGet?.path?.includes("fail")) return "HTTP probe failed with statuscode: 503";
  if (probe?.exec && exitCode(probe.exec) !== 0) return `command exited with code ${exitCode(probe.exec)}`;
}

/** The Secret that a kube-webhook-certgen Job makes. Charts such as ingress-nginx mount it, and so wait for it. */
export function generatedSecret({ image, args = [] }: Container): string | undefined {
  if (!image.includes("kube-webhook-certgen") || args[0] !== "create") return undefined;
  return script({ args }).match(/--secret-name=(\S+)/)?.[1];
}
