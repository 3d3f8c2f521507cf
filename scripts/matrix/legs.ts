import { OLDEST_KUBERNETES } from "../sandbox/kubernetes_version.ts";
import { KUBERNETES_MINOR, NODE_MAJOR } from "../sandbox/program_catalog.ts";
import { SandboxError } from "../sandbox/sandbox_error.ts";

/** One run of the cluster tests. `--only` knows it by its `name`. */
export type Leg = { name: string; title: string; kubernetes: string; onNode?: boolean };

const LEGS: Leg[] = [
  ...[OLDEST_KUBERNETES, "1.29", KUBERNETES_MINOR].map((kubernetes) => ({
    name: kubernetes,
    title: `Kubernetes ${kubernetes}`,
    kubernetes,
  })),
  { name: "node", title: `Node ${NODE_MAJOR} without Deno`, kubernetes: KUBERNETES_MINOR, onNode: true },
];

/** The legs that the values of `--only` name, each of which may be a list with commas. Without the flag, all of them. */
export function chosenLegs(only: string[] | undefined): Leg[] {
  const known = LEGS.map(({ name }) => name);
  const names = only?.flatMap((value) => value.split(",")) ?? known;
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new SandboxError(`--only names no leg "${unknown}". The legs are ${known.join(", ")}`);
  }
  return LEGS.filter(({ name }) => names.includes(name));
}
