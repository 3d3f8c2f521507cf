const ALPHABET = "bcdfghjklmnpqrstvwxz2456789";
const LONGEST_PREFIX = 58;

/**
 * A name such as the server makes from `generateName`. Choosing it here means that a create whose answer was lost can
 * be looked up rather than repeated.
 */
export function generatedName(prefix: string): string {
  const suffix = Array.from(crypto.getRandomValues(new Uint8Array(5)), (byte) => ALPHABET[byte % ALPHABET.length]);
  return prefix.slice(0, LONGEST_PREFIX) + suffix.join("");
}
