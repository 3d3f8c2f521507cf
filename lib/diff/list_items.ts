import { field } from "../resource/fields.ts";
import { equal, type Json } from "../base/json.ts";
import type { ItemIdentity } from "./claims.ts";

type Value = Json | undefined;

/** Ports are keyed by a protocol that manifests usually leave to its default. */
function keyValue(item: Json, key: string): Value {
  return field(item, key) ?? (key === "protocol" ? "TCP" : undefined);
}

type Comparison = (item: Json, liveItem: Json) => boolean;

/** Strictest first. The looser one allows for key fields that the server has defaulted. */
function comparisons(identity: string[] | "value"): Comparison[] {
  if (identity === "value") return [equal];
  const agree = (keys: string[], [a, b]: Json[]) => keys.every((key) => equal(keyValue(a, key), keyValue(b, key)));
  return [
    (item, liveItem) => agree(identity, [item, liveItem]),
    (item, liveItem) => {
      const given = identity.filter((key) => keyValue(item, key) !== undefined);
      return given.length > 0 && agree(given, [item, liveItem]);
    },
  ];
}

/** For each live item, the index of its counterpart in `list`, if it has one. Repeated keys pair in order. */
function counterpartIndexes(live: Json[], list: Json[], identity: ItemIdentity): (number | undefined)[] {
  if (identity === "position") return live.map((_, index) => index < list.length ? index : undefined);
  const indexes: (number | undefined)[] = live.map(() => undefined);
  const unpaired = new Set(list.keys());
  for (const same of comparisons(identity)) {
    for (const index of unpaired) {
      const liveIndex = live.findIndex((liveItem, i) => indexes[i] === undefined && same(list[index], liveItem));
      if (liveIndex < 0) continue;
      indexes[liveIndex] = index;
      unpaired.delete(index);
    }
  }
  return indexes;
}

/** For each live item, its counterpart in `list`, which need not be a list at all. */
export function counterparts(live: Json[], list: Value, identity: ItemIdentity): Value[] {
  const items = Array.isArray(list) ? list : [];
  return counterpartIndexes(live, items, identity).map((index) => index === undefined ? undefined : items[index]);
}

/**
 * The wanted list with live items merged into it. `merge` is given each live item's index and its wanted counterpart,
 * and returns the item to use, or undefined to leave out one that has no counterpart. A live item that is kept goes
 * before the next one that has a counterpart, so a list that nobody changed keeps its live order.
 */
export function mergeItems(
  wanted: Json[],
  live: Json[],
  { identity, merge }: { identity: ItemIdentity; merge: (liveIndex: number, wantedItem: Value) => Value },
): Json[] {
  const groups = wanted.map((item) => [item]);
  let extras: Json[] = [];
  counterpartIndexes(live, wanted, identity).forEach((index, liveIndex) => {
    if (index === undefined) {
      const extra = merge(liveIndex, undefined);
      if (extra !== undefined) extras.push(extra);
    } else {
      groups[index] = [...extras, merge(liveIndex, wanted[index]) ?? wanted[index]];
      extras = [];
    }
  });
  return [...groups.flat(), ...extras];
}
