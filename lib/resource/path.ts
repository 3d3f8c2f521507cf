import { getKey, isObject, type Json, type JsonObject, setKey } from "../base/json.ts";
import { InputError } from "../base/errors.ts";
import { compileRegex } from "../base/regex.ts";

type ListPart = { index: number } | { allIndexes: true };
type MapPart = string | { regex: string };
export type PathPart = MapPart | ListPart;

/** A place in an object, as Config rules write it. A string is a map key, literally. */
export type Path = PathPart[];

type Value = Json | undefined;

export function isListPart(part: PathPart): part is ListPart {
  return typeof part !== "string" && !("regex" in part);
}

function describePath(path: Path): string {
  const parts = path.map((part) => {
    if (typeof part === "string") return `.${part}`;
    return "regex" in part ? `./${part.regex}/` : `[${"index" in part ? part.index : "*"}]`;
  });
  return parts.join("").replace(/^\./, "") || "the top level";
}

function wrongShape(expected: "map" | "list", found: Json, at: Path): InputError {
  const shape = Array.isArray(found) ? "list" : isObject(found) ? "map" : typeof found;
  return new InputError(`Expected ${describePath(at)} to be a ${expected}, but found a ${shape}`);
}

function selectedIndexes(list: Json[], part: ListPart): number[] {
  if ("allIndexes" in part) return [...list.keys()];
  return part.index < list.length ? [part.index] : [];
}

function selectedKeys(map: JsonObject, part: MapPart): string[] {
  if (typeof part === "string") return getKey(map, part) === undefined ? [] : [part];
  const pattern = compileRegex(part.regex, "path");
  return Object.keys(map).filter((key) => pattern.test(key));
}

/** The list with the selected items passed through `change`; the same list if none changed. */
function changeItems(list: Json[], part: ListPart, change: (item: Json, index: number) => Value): Json[] {
  let result = list;
  for (const index of selectedIndexes(list, part)) {
    const item = change(list[index], index);
    if (item !== list[index]) result = result.with(index, item!);
  }
  return result;
}

/** A shallow copy with one key set, or removed if `value` is undefined; the same map if that changes nothing. */
export function withKey<T extends JsonObject>(map: T, key: string, value: Value): T {
  if (getKey(map, key) === value) return map;
  if (value === undefined) {
    const { [key]: _removed, ...rest } = map;
    return rest as T;
  }
  return { ...map, [key]: value };
}

/**
 * The maps at a path, not copied, so that a caller who owns `root` can edit them. A missing or null key ends the walk,
 * unless `create` is set and no list part follows it. A value of the wrong shape is an `InputError`.
 */
export function mapsAt(root: JsonObject, path: Path, options: { create?: boolean } = {}): JsonObject[] {
  const firstCreatable = options.create ? path.findLastIndex(isListPart) + 1 : Infinity;
  const found: JsonObject[] = [];
  const visit = (value: Value, depth: number): void => {
    if (value === undefined || value === null) return;
    const part = path[depth];
    if (part !== undefined && isListPart(part)) {
      if (!Array.isArray(value)) throw wrongShape("list", value, path.slice(0, depth));
      for (const index of selectedIndexes(value, part)) visit(value[index], depth + 1);
    } else if (!isObject(value)) {
      throw wrongShape("map", value, path.slice(0, depth));
    } else if (part === undefined) {
      found.push(value);
    } else if (typeof part === "string") {
      if (depth >= firstCreatable && (getKey(value, part) ?? null) === null) setKey(value, part, {});
      visit(getKey(value, part), depth + 1);
    } else {
      for (const key of selectedKeys(value, part)) visit(value[key], depth + 1);
    }
  };
  visit(root, 0);
  return found;
}

/** Every value at a path. A branch that is missing or of the wrong shape gives none. */
export function valuesAt(root: Json, path: Path): Json[] {
  let values = [root];
  for (const part of path) {
    values = values.flatMap((value) => {
      if (isListPart(part)) return Array.isArray(value) ? selectedIndexes(value, part).map((i) => value[i]) : [];
      return isObject(value) ? selectedKeys(value, part).map((key) => value[key] ?? null) : [];
    });
  }
  return values;
}

function replaceBelow(value: Value, depth: number, edit: { path: Path; replace: (value: Json) => Value }): Value {
  if (depth === edit.path.length) return edit.replace(value!);
  const part = edit.path[depth];
  if (isListPart(part)) {
    return Array.isArray(value) ? changeItems(value, part, (item) => replaceBelow(item, depth + 1, edit)) : value;
  }
  if (!isObject(value)) return value;
  let result = value;
  for (const key of selectedKeys(value, part)) result = withKey(result, key, replaceBelow(value[key], depth + 1, edit));
  return result;
}

/**
 * `root` with each value at a path passed through `replace`, which may return undefined to remove a map key. Branches
 * of the wrong shape are passed over. Only the maps and lists on the way to a change are copied.
 */
export function replaceAt<T extends JsonObject>(root: T, path: Path, replace: (value: Json) => Value): T {
  return replaceBelow(root, 0, { path, replace }) as T;
}

const nothing = () => undefined;

/** `root` without the keys at a path, which must end in a key or a regex. */
export function removeAt<T extends JsonObject>(root: T, path: Path): T {
  return replaceAt(root, path, nothing);
}

function copyBelow(target: Value, depth: number, { path, sources }: { path: Path; sources: Value[] }): Value {
  if (depth === path.length) return sources[0];
  const part = path[depth];
  const absent = target === undefined || target === null;
  if (isListPart(part)) {
    if (absent) return target;
    if (!Array.isArray(target)) throw wrongShape("list", target, path.slice(0, depth));
    return changeItems(target, part, (item, index) => {
      const items = sources.map((source) => Array.isArray(source) ? source[index] : undefined);
      return copyBelow(item, depth + 1, { path, sources: items });
    });
  }
  if (!absent && !isObject(target)) throw wrongShape("map", target, path.slice(0, depth));
  const maps = sources.filter(isObject);
  const before = absent ? {} : target;
  let result = before;
  for (const key of typeof part === "string" ? [part] : new Set(maps.flatMap((map) => selectedKeys(map, part)))) {
    const values = maps.map((map) => getKey(map, key)).filter((value) => value !== undefined);
    if (values.length === 0) continue;
    result = withKey(result, key, copyBelow(getKey(result, key), depth + 1, { path, sources: values }));
  }
  return result === before ? target : result;
}

/**
 * `target` with each key at a path set from the first source that has it, an explicit null included. Missing parent
 * maps are created only for a value, and never before a list part. List items pair by position.
 */
export function copyAt<T extends JsonObject>(target: T, path: Path, options: { sources: JsonObject[] }): T {
  return copyBelow(target, 0, { path, sources: options.sources }) as T;
}
