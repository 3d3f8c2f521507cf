import type { AppRef } from "../model/events.ts";
import { describe } from "../resource/resource.ts";
import type { Drift } from "../workflow/types.ts";
import { REF_COLUMNS, refCells } from "./cells.ts";
import { wholeSeconds } from "./clock.ts";
import { markdownReport } from "./markdown.ts";
import type { Output } from "./output.ts";
import type { Column, Table } from "./table.ts";
import { DEFAULT_DIFF_STYLE, type DiffStyle, printDiff, type TitledDiff } from "./text_diff.ts";

type AppDrift = { app: AppRef; drift: readonly Drift[] };

export const DRIFT_COLUMNS: readonly Column[] = [
  { key: "app" },
  ...REF_COLUMNS,
  { key: "drift" },
  { key: "changed_by" },
  { key: "changed_at" },
];

function driftTable(apps: readonly AppDrift[]): Table {
  const rows = apps.flatMap(({ app, drift }) =>
    drift.map(({ ref, state, by }) => ({
      app: `${app.namespace}/${app.name}`,
      ...refCells(ref),
      drift: { text: state, style: "red" } as const,
      changed_by: by.map(({ manager }) => manager).join(","),
      changed_at: wholeSeconds(by[0]?.time),
    }))
  );
  return { title: "Drift", noun: "drifted resources", columns: DRIFT_COLUMNS, rows, sortBy: 1 + REF_COLUMNS.length };
}

function titledDiff({ ref, state, before, after }: Drift): TitledDiff {
  return { title: `${state} ${describe(ref)}`, before, after };
}

/** The diffs go from what was deployed to what is there now. As text, they are left out unless `diffs` is given. */
export function printDrift(
  output: Output,
  apps: readonly AppDrift[],
  { diffs, format }: { diffs?: DiffStyle; format?: "text" | "markdown" } = {},
): void {
  const table = driftTable(apps);
  const changes = apps.flatMap(({ drift }) => drift.map(titledDiff));
  if (format === "markdown") {
    const style = diffs ?? DEFAULT_DIFF_STYLE;
    return output.block(markdownReport({ apps: apps.map(({ app }) => app), table, diffs: changes }, style));
  }
  if (diffs) changes.forEach((change) => printDiff(output, change, diffs));
  output.table(table);
}
