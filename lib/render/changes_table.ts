import type { ChangeView, Op, WaitOp } from "../model/events.ts";
import { READINESS_COLUMNS, readinessCells, REF_COLUMNS, refCells } from "./cells.ts";
import { age } from "./clock.ts";
import type { Span } from "./colour.ts";
import type { Column, Table } from "./table.ts";

export const CHANGE_COLUMNS: readonly Column[] = [
  ...REF_COLUMNS,
  { key: "age" },
  { key: "op" },
  { key: "op_strategy", header: "Op st." },
  { key: "wait_to" },
  ...READINESS_COLUMNS,
];

const OPS: readonly Op[] = ["create", "delete", "update", "noop", "exists"];
const WAITS: readonly WaitOp[] = ["reconcile", "delete", "noop"];

const STRATEGIES: Partial<Record<Op, readonly string[]>> = {
  create: ["fallback-on-update", "fallback-on-update-or-noop"],
  update: ["fallback-on-replace", "always-replace", "skip"],
  delete: ["orphan"],
};

function strategyCell({ op, strategy }: ChangeView): string {
  if (!strategy) return "";
  return STRATEGIES[op]?.includes(strategy) ? strategy.replaceAll("-", " ") : "???";
}

/** Red for a deletion and green for anything else. */
export function inColourOf(op: Op, text: string): Span {
  return { text, style: op === "delete" ? "red" : "green" };
}

function tally(terms: readonly string[], values: readonly string[]): string {
  return terms.map((term) => `${values.filter((value) => value === term).length} ${term}`).join(", ");
}

export function changesTable(changes: readonly ChangeView[], now: number): Table {
  return {
    title: "Changes",
    columns: CHANGE_COLUMNS,
    sortBy: REF_COLUMNS.length,
    rows: changes.map((change) => ({
      ...refCells(change.ref),
      age: age(change.createdAt, now),
      op: change.op === "noop" ? "" : inColourOf(change.op, change.op),
      op_strategy: strategyCell(change),
      wait_to: change.wait === "noop" ? "" : change.wait,
      ...readinessCells(change.readiness),
    })),
    notes: [
      `Op:      ${tally(OPS, changes.map(({ op }) => op))}`,
      `Wait to: ${tally(WAITS, changes.map(({ wait }) => wait))}`,
    ],
  };
}
