/** The benchmark's Markdown. */
import type { Phase } from "./contenders.ts";
import type { RequestCounts, Timings } from "./lifecycle.ts";
import { type Sample, summarise } from "./measure.ts";

export type Targets = Partial<Record<Phase, number>>;

export function table(rows: (string | number)[][]): string {
  const widths = rows[0].map((_, column) => Math.max(3, ...rows.map((row) => String(row[column] ?? "").length)));
  const line = (row: (string | number)[]) =>
    `| ${widths.map((width, column) => String(row[column] ?? "").padEnd(width)).join(" | ")} |`;
  return [rows[0], widths.map((width) => "-".repeat(width)), ...rows.slice(1)].map(line).join("\n");
}

export function seconds({ seconds }: Sample): string {
  return seconds.toFixed(seconds < 0.2 ? 3 : seconds < 10 ? 2 : 1);
}

export function mebibytes({ mib }: Sample): string {
  return mib?.toFixed(0) ?? "unknown";
}

/** A figure beside the most that it may be. */
export function judged(value: number, { target, digits = 2 }: { target?: number; digits?: number }): string {
  const figure = value.toFixed(digits);
  return target === undefined ? figure : `${figure} (${value <= target ? "meets" : "MISSES"} ${target})`;
}

export function ratio(sample: Sample, { to, target }: { to: Sample; target?: number }): string {
  return judged(sample.seconds / to.seconds, { target });
}

export function timingHeader(phases: Phase[]): string[] {
  return ["Seconds", ...phases, "Peak MiB"];
}

export function timingRow(name: string, timings: Timings): string[] {
  const samples = Object.values(timings);
  return [name, ...samples.map(seconds), mebibytes(summarise(samples))];
}

export function ratioRow(name: string, options: { timings: Timings; to: Timings; targets: Targets }): string[] {
  const { timings, to, targets } = options;
  const phases = Object.keys(timings) as Phase[];
  return [name, ...phases.map((phase) => ratio(timings[phase]!, { to: to[phase]!, target: targets[phase] }))];
}

export function requestTable(counts: Map<Phase, RequestCounts>): string {
  return table([
    ["Requests of kapp", "Reads", "Watches", "Dry runs", "Writes"],
    ...[...counts].map(([phase, { reads, watches, dryRuns, writes }]) => [phase, reads, watches, dryRuns, writes]),
  ]);
}
