/** Adds a value to the list kept under a key. */
export function append<K, V>(map: Map<K, V[]>, key: K, value: V): void {
  const list = map.get(key);
  if (list) list.push(value);
  else map.set(key, [value]);
}

/** The value under a key, made on first use. */
export function cached<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  if (!map.has(key)) map.set(key, make());
  return map.get(key)!;
}

export function sortedUnique(values: Iterable<string>): string[] {
  return [...new Set(values)].sort();
}

/** The first item for each distinct key, in order. */
export function uniqueBy<T>(items: Iterable<T>, keyFor: (item: T) => string): T[] {
  const seen = new Map<string, T>();
  for (const item of items) cached(seen, keyFor(item), () => item);
  return [...seen.values()];
}

/** `a, b, c and 4 more`. */
export function listSome(names: readonly string[], most = 10): string {
  const rest = names.length - most;
  return names.slice(0, most).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}
