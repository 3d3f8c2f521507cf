// Turns the library's filters, which have been checked, into the engine's.
import type { ChangeFilter as EngineChangeFilter } from "../resource/change_filter.ts";
import { type FilterFields, readFields, type ResourceFilter } from "../resource/filter.ts";
import type { Combined } from "../resource/filter_syntax.ts";
import { FILTER_OPS } from "../prepare/diff_filter.ts";
import type { ChangeFilter, Filter, ObjectMatch } from "./options.ts";

export function resourceFilter(filter: Filter): ResourceFilter {
  const age = { least: filter.olderThan, most: filter.newerThan };
  return { and: [{ resource: fieldsOf(filter) }, { age }, ...combinations(filter, resourceFilter)] };
}

export function changeFilter(filter: ChangeFilter): EngineChangeFilter {
  const { ops, before, after } = filter;
  return {
    and: [
      ...ops ? [{ ops: ops.map((op) => FILTER_OPS[op]) }] : [],
      ...before ? [{ existingResource: fieldsOf(before) }] : [],
      ...after ? [{ newResource: fieldsOf(after) }] : [],
      ...combinations(filter, changeFilter),
    ],
  };
}

function fieldsOf({ kinds = [], namespaces = [], names = [], labels = [] }: ObjectMatch): FilterFields {
  const lists = { kinds: [...kinds], namespaces: [...namespaces], names: [...names], labels: [...labels] };
  return readFields(lists, "filter");
}

function combinations<Given, Leaf>(
  { and = [], or, not }: { and?: readonly Given[]; or?: readonly Given[]; not?: Given },
  convert: (part: Given) => Combined<Leaf>,
): Combined<Leaf>[] {
  return [...and.map(convert), ...or ? [{ or: or.map(convert) }] : [], ...not ? [{ not: convert(not) }] : []];
}
