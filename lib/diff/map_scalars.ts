import { withKey } from "../resource/path.ts";
import { isObject, type Json } from "../base/json.ts";

/** A value with every scalar in it passed through `change`. Maps and lists in which nothing changed are shared. */
export function mapScalars(value: Json, change: (scalar: Json) => Json): Json {
  if (Array.isArray(value)) {
    const items = value.map((item) => mapScalars(item, change));
    return items.every((item, index) => item === value[index]) ? value : items;
  }
  if (!isObject(value)) return change(value);
  let result = value;
  for (const key of Object.keys(value)) {
    const item = value[key];
    if (item !== undefined) result = withKey(result, key, mapScalars(item, change));
  }
  return result;
}
