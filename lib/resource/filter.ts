import type { Json } from "../base/json.ts";
import { parseDuration } from "../base/duration.ts";
import { inContext, InputError } from "../base/errors.ts";
import { type Combined, evaluate, parseFilterJson, readKeys, readTexts } from "./filter_syntax.ts";
import { matchesPattern } from "./pattern.ts";
import { refOf, type Resource } from "./resource.ts";
import { parseSelector, type Selector, selects } from "./selector.ts";

const NAME_KEYS = ["kinds", "namespaces", "names", "kindNames", "kindNamespaces", "kindNsNames"] as const;
const FIELD_KEYS = [...NAME_KEYS, "labels", "createdAtBeforeTime", "createdAtAfterTime"] as const;
const RFC_3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)$/;

type NameLists = Partial<Record<typeof NAME_KEYS[number], string[]>>;

/** Limits on the creation time, in Unix milliseconds. */
type TimeLimits = { before?: number; after?: number };

/** Limits on an age, in milliseconds. They become times only when they are tested, on the clock that is given then. */
export type AgeLimits = { least?: number; most?: number };

/** Every field that is present must match, each by any one of its values. */
export type FilterFields = NameLists & TimeLimits & { labels?: Selector[] };

export type ResourceFilter = Combined<{ resource: FilterFields } | { age: AgeLimits }>;

export type FilterFlags = NameLists & { labels?: string[]; age?: string; json?: string };

/** The filter that all the flags make together; `undefined` if none was given. */
export function buildFilter(flags: FilterFlags): ResourceFilter | undefined {
  const fields = listFields((key) => flags[key] ?? []);
  const parts: ResourceFilter[] = Object.keys(fields).length > 0 ? [{ resource: fields }] : [];
  if (flags.age) parts.push({ age: parseAgeFilter(flags.age) });
  if (flags.json) parts.push(parseResourceFilter(flags.json));
  return parts.length > 1 ? { and: parts } : parts[0];
}

/** `now` is the time on the clock that stamped the resource, which for a live object is the server's. */
export function passesFilter(
  filter: ResourceFilter | undefined,
  resource: Resource,
  { now }: { now: number },
): boolean {
  const { creationTimestamp } = resource.metadata;
  return !filter ||
    evaluate<{ resource: FilterFields } | { age: AgeLimits }>(
      filter,
      (leaf) => "age" in leaf ? hasAge(leaf.age, creationTimestamp, { now }) : matchesFields(leaf.resource, resource),
    );
}

/** What has no creation time counts as older than anything. */
export function hasAge(limits: AgeLimits, createdAt: string | undefined, { now }: { now: number }): boolean {
  const { least = -Infinity, most = Infinity } = limits;
  const age = now - (Date.parse(createdAt ?? "") || -Infinity);
  return least <= age && age <= most;
}

/** `5m+` means older than five minutes, `5m-` newer, and the empty text any age. */
export function parseAgeFilter(text: string): AgeLimits {
  if (!text) return {};
  let cause: unknown;
  try {
    if (text.endsWith("+")) return { least: parseDuration(text.slice(0, -1)) };
    if (text.endsWith("-")) return { most: parseDuration(text.slice(0, -1)) };
  } catch (error) {
    cause = error;
  }
  throw new InputError(
    "Expected age filter to be either empty or parseable time.Duration " +
      "(example: 5m+, 24h-; valid units: ns, us, ms, s, m, h)",
    { cause },
  );
}

/** Reads the `fields` object of a JSON filter. `place` names it in errors. */
export function readFields(value: Json, place: string): FilterFields {
  const entries = readKeys(value, FIELD_KEYS, place);
  const fields = listFields((key) => readTexts(entries[key], `${place}.${key}`));
  const { createdAtBeforeTime: before, createdAtAfterTime: after } = entries;
  if (before !== undefined) fields.before = readTime(before, `${place}.createdAtBeforeTime`);
  if (after !== undefined) fields.after = readTime(after, `${place}.createdAtAfterTime`);
  return fields;
}

export function matchesFields(fields: FilterFields, resource: Resource): boolean {
  const { kind, namespace, name } = refOf(resource);
  const { labels, creationTimestamp } = resource.metadata;
  const createdAt = Date.parse(creationTimestamp ?? "") || -Infinity;
  return [
    fields.kinds?.some((pattern) => matchesPattern(pattern, kind)),
    fields.namespaces?.some((pattern) => matchesPattern(pattern, namespace)),
    fields.names?.some((pattern) => matchesPattern(pattern, name)),
    fields.kindNames?.includes(`${kind}/${name}`),
    fields.kindNamespaces?.includes(`${kind}/${namespace}`),
    fields.kindNsNames?.includes(`${kind}/${namespace}/${name}`),
    fields.labels?.some((selector) => selects(selector, labels)),
    fields.before === undefined || createdAt <= fields.before,
    fields.after === undefined || createdAt >= fields.after,
  ].every((matched) => matched !== false);
}

function parseResourceFilter(json: string): ResourceFilter {
  return parseFilterJson<{ resource: FilterFields }, "resource">(json, {
    name: "filter",
    example: '{"resource":{"kinds":["Secret"]}}',
    keys: ["resource"],
    leaves: ({ resource }, place) =>
      resource === undefined ? [] : [{ resource: readFields(resource, `${place}.resource`) }],
    empty: { or: [] },
  });
}

/** An empty list sets no condition, so it is left out. */
function listFields(valuesOf: (key: keyof NameLists | "labels") => string[]): FilterFields {
  const fields: FilterFields = {};
  for (const key of NAME_KEYS) {
    const values = valuesOf(key);
    if (values.length > 0) fields[key] = values;
  }
  const labels = valuesOf("labels").map(readSelector);
  return labels.length > 0 ? { ...fields, labels } : fields;
}

function readSelector(text: string): Selector {
  try {
    if (!text.trim()) throw new InputError("Expected it to be non-empty");
    return parseSelector(text);
  } catch (error) {
    throw inContext("Parsing label selector failed", error);
  }
}

function readTime(value: Json, place: string): number {
  const time = typeof value === "string" && RFC_3339.test(value) ? Date.parse(value) : NaN;
  if (Number.isNaN(time)) throw new InputError(`Expected ${place} to be a time such as 2024-01-31T12:00:00Z`);
  return time;
}
