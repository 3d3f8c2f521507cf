const SURROGATE = /[\ud800-\udfff]/;

function byUtf8(a: string, b: string): number {
  let i = 0;
  while (i < a.length && a[i] === b[i]) i++;
  return (a.codePointAt(i) ?? -1) - (b.codePointAt(i) ?? -1);
}

/** Sorts in place by UTF-8 bytes, as Go does. JavaScript's own order differs only where there are surrogates. */
export function sortKeys(keys: string[]): string[] {
  if (keys.length < 2) return keys;
  return SURROGATE.test(keys.join("")) ? keys.sort(byUtf8) : keys.sort();
}
