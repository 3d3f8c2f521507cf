import { diffLines } from "../../lib/diff/lines.ts";
import { formatOutcome, type Outcome } from "./format.ts";
import type { Command, Transcript } from "./load.ts";
import { normalise } from "./normalise.ts";

/** `report` explains it, and `entry` is what a file of differences would hold for it, but for the reason. */
export type Mismatch = { report: string; entry: string };

const SIGNS = { same: " ", removed: "-", added: "+" };

function problemWith(
  { recorded, different, native }: Command,
  outcome: Outcome,
  onCluster: boolean,
): string | undefined {
  const textOf = (given: Outcome) => normalise(given, { onCluster });
  const layers = [recorded, different, native].filter((layer) => layer !== undefined).map(textOf);
  if (layers.some((layer, i) => layer === layers[i - 1])) return "Its listed difference is none.";
  const [expected, actual] = [layers.at(-1)!, textOf(outcome)];
  if (actual === expected) return undefined;
  return diffLines(expected.split("\n"), actual.split("\n")).map(({ kind, text }) => `${SIGNS[kind]} ${text}`)
    .join("\n");
}

/** The commands that did neither what was recorded nor what is written down instead. */
export function mismatchesOf({ name, namespace, commands }: Transcript, outcomes: Outcome[]): Mismatch[] {
  return commands.flatMap((command, i) => {
    const problem = problemWith(command, outcomes[i], namespace !== undefined);
    return problem === undefined ? [] : {
      report: `${name}, command ${command.number}: ${command.text}\n${problem}`,
      entry: `# Command ${command.number}.\n$ ${command.text}\n${formatOutcome(outcomes[i])}`,
    };
  });
}
