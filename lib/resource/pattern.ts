/** An exact match, except that `%` or `*` as the pattern's first or last character matches anything there. */
export function matchesPattern(pattern: string, text: string): boolean {
  const openStart = /^[%*]/.test(pattern);
  const rest = openStart ? pattern.slice(1) : pattern;
  const openEnd = /[%*]$/.test(rest);
  const literal = openEnd ? rest.slice(0, -1) : rest;

  if (openStart) return openEnd ? text.includes(literal) : text.endsWith(literal);
  return openEnd ? text.startsWith(literal) : text === literal;
}
