import { YamlError } from "./errors.ts";

/** YAML's rule: the encoding is shown by a byte order mark, or else by the zero byte of an ASCII first character. */
function encodingOf([a, b]: Uint8Array): string {
  if ((a === 0xfe && b === 0xff) || a === 0) return "utf-16be";
  if ((a === 0xff && b === 0xfe) || b === 0) return "utf-16le";
  return "utf-8";
}

/** Decodes UTF-8 or UTF-16. Any other encoding would be a guess, and so is a `YamlError`. */
export function decodeText(bytes: Uint8Array): string {
  const encoding = encodingOf(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new YamlError(
      `the text is not valid ${encoding.toUpperCase()} (it may be Latin-1, compressed or cut short); save it as UTF-8`,
    );
  }
}
