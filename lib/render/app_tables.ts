import type { AppSummary, HistoryEntry } from "../workflow/types.ts";
import { booleanCell, namespaceCell } from "./cells.ts";
import { age, wholeSeconds } from "./clock.ts";
import { type Column, compareText, type Table } from "./table.ts";

export const APP_COLUMNS: readonly Column[] = [
  { key: "namespace", hidden: true },
  { key: "name" },
  { key: "label", hidden: true },
  { key: "namespaces" },
  { key: "last_change_successful", header: "Lcs" },
  { key: "last_change_age", header: "Lca" },
];

export const HISTORY_COLUMNS: readonly Column[] = [
  { key: "name" },
  { key: "started_at", header: "Started At" },
  { key: "finished_at", header: "Finished At" },
  { key: "successful" },
  { key: "restorable", hidden: true },
  { key: "description" },
  { key: "namespaces", hidden: true },
];

const NAMESPACES_WIDTH = 40;

function sortedNamespaces(namespaces: readonly string[]): string[] {
  return namespaces.map(namespaceCell).sort();
}

function wrappedNamespaces(namespaces: readonly string[]): string {
  let length = 0;
  return sortedNamespaces(namespaces).map((name, index) => {
    length += name.length;
    if (length <= NAMESPACES_WIDTH) return name;
    length = 0;
    return index > 0 ? `\n${name}` : name;
  }).join(",");
}

/** Without `namespace`, the apps are those of all namespaces. */
export function appsTable(apps: readonly AppSummary[], { namespace, now }: { namespace?: string; now: number }): Table {
  return {
    title: namespace === undefined ? "Apps in all namespaces" : `Apps in namespace '${namespace}'`,
    noun: "apps",
    columns: APP_COLUMNS,
    reveal: namespace === undefined ? ["namespace"] : [],
    sortBy: 2,
    rows: apps.map(({ namespace, name, label, lastChange }) => ({
      namespace,
      name,
      label,
      namespaces: wrappedNamespaces(lastChange?.namespaces ?? []),
      last_change_successful: booleanCell(lastChange?.successful),
      last_change_age: age(lastChange?.startedAt, now),
    })),
    notes: ["Lcs: Last Change Successful", "Lca: Last Change Age"],
  };
}

function newestFirst(a: HistoryEntry, b: HistoryEntry): number {
  return Date.parse(b.startedAt) - Date.parse(a.startedAt) || compareText(a.name, b.name);
}

/** `restorable` shows the column that Carvel kapp lacks. */
export function historyTable(
  entries: readonly HistoryEntry[],
  { title = "App changes", restorable }: { title?: string; restorable: boolean },
): Table {
  return {
    title,
    noun: "app changes",
    columns: HISTORY_COLUMNS,
    reveal: restorable ? ["restorable"] : [],
    rows: entries.toSorted(newestFirst).map((entry) => ({
      name: entry.name,
      started_at: wholeSeconds(entry.startedAt),
      finished_at: wholeSeconds(entry.finishedAt),
      successful: booleanCell(entry.successful),
      restorable: String(entry.restorable),
      description: entry.description,
      namespaces: sortedNamespaces(entry.namespaces).join(","),
    })),
  };
}
