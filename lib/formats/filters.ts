// How the parsed `--filter` flags and `--diff-filter` are stored among a plan's settings.
import type { ChangeFilter } from "../resource/change_filter.ts";
import type { AgeLimits, FilterFields, ResourceFilter } from "../resource/filter.ts";
import type { Selector } from "../resource/selector.ts";
import {
  type Codec,
  fields,
  list,
  number,
  oneField,
  oneOf,
  optional,
  recursive,
  text,
  texts,
  variants,
} from "./codec.ts";

const selector = list(fields<Selector[number]>({
  key: ["key", text],
  operator: ["operator", oneOf("=", "==", "!=", "in", "notin", "exists", "!", ">", "<")],
  values: ["values", texts],
}));

const filterFields = fields<FilterFields>({
  kinds: ["kinds", optional(texts)],
  namespaces: ["namespaces", optional(texts)],
  names: ["names", optional(texts)],
  kindNames: ["kindNames", optional(texts)],
  kindNamespaces: ["kindNamespaces", optional(texts)],
  kindNsNames: ["kindNsNames", optional(texts)],
  labels: ["labels", optional(list(selector))],
  before: ["before", optional(number)],
  after: ["after", optional(number)],
});

const ageLimits = fields<AgeLimits>({ least: ["least", optional(number)], most: ["most", optional(number)] });

function combinations<Filter>(filter: Codec<Filter>) {
  return {
    and: ["and", optional(list(filter))],
    or: ["or", optional(list(filter))],
    not: ["not", optional(filter)],
  } as const;
}

export const resourceFilter: Codec<ResourceFilter> = variants<ResourceFilter>({
  ...combinations(recursive(() => resourceFilter)),
  resource: ["resource", optional(filterFields)],
  age: ["age", optional(ageLimits)],
}, oneField);

export const changeFilter: Codec<ChangeFilter> = variants<ChangeFilter>({
  ...combinations(recursive(() => changeFilter)),
  ops: ["ops", optional(texts)],
  newResource: ["newResource", optional(filterFields)],
  existingResource: ["existingResource", optional(filterFields)],
}, ({ newResource, existingResource, ...others }) => {
  // The two sides together make one condition.
  const sides = newResource ?? existingResource;
  return oneField(sides ? { ...others, sides } : others);
});
