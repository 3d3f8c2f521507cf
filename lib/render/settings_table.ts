import type { Column, Table } from "./table.ts";

export const SETTING_COLUMNS: readonly Column[] = [{ key: "name" }, { key: "value" }, { key: "source" }];

/** Each effective setting and where it came from. */
export function settingsTable(
  settings: readonly { name: string; value: string; source: string }[],
  { title }: { title: string },
): Table {
  return { title, noun: "settings", columns: SETTING_COLUMNS, rows: settings, sortBy: 1 };
}
