import type { Json } from "../base/json.ts";
import { InputError } from "../base/errors.ts";
import { type FilterFields, matchesFields, readFields } from "./filter.ts";
import { type Combined, evaluate, parseFilterJson, readTexts } from "./filter_syntax.ts";
import type { Resource } from "./resource.ts";

const OPS = ["add", "update", "delete", "keep", "exists", "noop"] as const;
const SIDES = ["newResource", "existingResource"] as const;

type Side = typeof SIDES[number];
type SideConditions = Partial<Record<Side, FilterFields>>;
type Condition = { ops: string[] } | SideConditions;

export type ChangeFilter = Combined<Condition>;

type FilteredChange = { op: typeof OPS[number] } & Partial<Record<Side, Resource>>;

/** Reads `--diff-filter`. The empty text means no filter. */
export function parseChangeFilter(json: string | undefined): ChangeFilter | undefined {
  if (!json) return undefined;
  return parseFilterJson(json, {
    name: "diff filter",
    example: '{"not":{"ops":["delete"]}}',
    keys: [...SIDES, "ops"],
    leaves: readConditions,
    empty: { and: [] },
  });
}

export function passesChangeFilter(filter: ChangeFilter | undefined, change: FilteredChange): boolean {
  return !filter || evaluate<Condition>(filter, (condition) => holds(condition, change));
}

/** A change must have at least one of the sides that a condition names, and match on each one that it has. */
function holds(condition: Condition, change: FilteredChange): boolean {
  if ("ops" in condition) return condition.ops.includes(change.op);
  const results = SIDES.map((side) => condition[side] && change[side] && matchesFields(condition[side], change[side]));
  return results.includes(true) && !results.includes(false);
}

function readConditions(entries: Partial<Record<Side | "ops", Json>>, place: string): Condition[] {
  const sides: SideConditions = {};
  for (const side of SIDES) {
    if (entries[side] !== undefined) sides[side] = readFields(entries[side], `${place}.${side}`);
  }
  const conditions: Condition[] = Object.keys(sides).length > 0 ? [sides] : [];
  if (entries.ops !== undefined) conditions.push({ ops: readOps(entries.ops, `${place}.ops`) });
  return conditions;
}

/** Carvel kapp accepts `create`, the word in its tables, and matches nothing with it. Scripts keep that result. */
function readOps(value: Json, place: string): string[] {
  const ops = readTexts(value, place);
  const unknown = ops.find((op) => op !== "create" && !OPS.some((known) => known === op));
  if (unknown === undefined) return ops;
  throw new InputError(`Unknown op '${unknown}' in ${place} (known ops: ${OPS.join(", ")})`);
}
