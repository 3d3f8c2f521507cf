import { YamlError } from "./errors.ts";

function encodingOf(bytes: Uint8Array): "utf-8" | "utf-16le" | "utf-16be" {
  const [a, b, c, d] = bytes;
  if (a === 0x1f && b === 0x8b) throw new YamlError("the content is compressed with gzip; unpack it first");
  if ((a === 0 && b === 0 && (c || d)) || (c === 0 && d === 0 && (a || b))) {
    throw new YamlError("the content is UTF-32 or is not text; save it as UTF-8");
  }
  // Without a byte order mark, the zero half of a first character in ASCII gives UTF-16 away.
  if ((a === 0xff && b === 0xfe) || (a > 0 && b === 0)) return "utf-16le";
  if ((a === 0xfe && b === 0xff) || (a === 0 && b > 0)) return "utf-16be";
  return "utf-8";
}

function lineOfBadByte(bytes: Uint8Array, encoding: string): number {
  const text = new TextDecoder(encoding).decode(bytes);
  const end = text.indexOf("\ufffd");
  let line = 1;
  for (let i = text.indexOf("\n"); i >= 0 && i < end; i = text.indexOf("\n", i + 1)) line++;
  return line;
}

/**
 * Decodes UTF-8 or UTF-16, with or without a byte order mark. Any other encoding would be a guess, and so is a
 * `YamlError`.
 */
export function decodeText(bytes: Uint8Array): string {
  const encoding = encodingOf(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const reason = encoding === "utf-8"
      ? "the text is not valid UTF-8 (it may be Windows-1252, Latin-1 or binary); save it as UTF-8"
      : "the text is not valid UTF-16 (it may be cut short or binary); save it as UTF-8";
    throw new YamlError(reason, lineOfBadByte(bytes, encoding));
  }
}
