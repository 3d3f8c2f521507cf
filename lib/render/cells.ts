import type { Readiness } from "../readiness/readiness.ts";
import type { ResourceRef } from "../resource/resource.ts";
import type { Span } from "./colour.ts";
import type { Column, Row } from "./table.ts";

export const STATE_WORDS = { ready: "ok", waiting: "ongoing", failed: "fail", error: "error" } as const;

/** The columns that name an object. Tables sort by all four. */
export const REF_COLUMNS: readonly Column[] = [
  { key: "namespace" },
  { key: "name" },
  { key: "kind" },
  { key: "version", hidden: true },
];

export const READINESS_COLUMNS: readonly Column[] = [
  { key: "reconcile_state", header: "Rs" },
  { key: "reconcile_info", header: "Ri" },
];

const REASON_WIDTH = 35;

export function namespaceCell(namespace: string | undefined): string {
  return namespace || "(cluster)";
}

export function refCells({ namespace, name, kind, apiVersion }: ResourceRef): Row {
  return { namespace: namespaceCell(namespace), name, kind, version: apiVersion };
}

export function stateCell({ state }: Readiness): Span {
  return { text: STATE_WORDS[state], style: state === "ready" ? "green" : "red" };
}

/** Wraps at spaces. A word that is too long gets a line of its own. */
function wrapLine(line: string): string {
  const [first, ...words] = line.split(" ");
  const lines = [first];
  for (const word of words) {
    const last = lines.length - 1;
    if (word && lines[last].length + 1 + word.length > REASON_WIDTH) lines.push(word);
    else lines[last] += ` ${word}`;
  }
  return lines.join("\n");
}

export function readinessCells(readiness: Readiness | undefined): Row {
  if (!readiness) return {};
  const reason = (readiness.reason ?? "").split("\n").map(wrapLine).join("\n");
  return { reconcile_state: stateCell(readiness), reconcile_info: reason };
}

export function booleanCell(value: boolean | undefined): Span {
  return value === undefined ? "" : { text: String(value), style: value ? "green" : "red" };
}
