import { diffLines } from "../../lib/diff/lines.ts";
import { formatOutcome, type Outcome } from "./format.ts";
import type { Command, Transcript } from "./load.ts";
import { normalise } from "./normalise.ts";

/** `report` explains a mismatch, and `entry` is what a file of differences would hold for it, but for the reason. */
export type Verdict = { result: "same" | "different" } | { result: "mismatch"; report: string; entry: string };

const SIGNS = { same: " ", removed: "-", added: "+" };

function judge(name: string, { command, outcome }: { command: Command; outcome: Outcome }): Verdict {
  const [recorded, expected, actual] = [command.recorded, command.different ?? command.recorded, outcome].map(
    normalise,
  );
  const needless = command.different && expected === recorded;
  if (actual === expected && !needless) return { result: command.different ? "different" : "same" };
  const diff = diffLines(expected.split("\n"), actual.split("\n")).map(({ kind, text }) => `${SIGNS[kind]} ${text}`);
  const problem = needless ? "Its listed difference is none." : diff.join("\n");
  return {
    result: "mismatch",
    report: `${name}, command ${command.number}: ${command.text}\n${problem}`,
    entry: `# Command ${command.number}.\n$ ${command.text}\n${formatOutcome(outcome)}`,
  };
}

export function verdictsOn({ name, commands }: Transcript, outcomes: Outcome[]): Verdict[] {
  return commands.map((command, i) => judge(name, { command, outcome: outcomes[i] }));
}
