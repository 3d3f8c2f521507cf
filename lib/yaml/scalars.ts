/** What unquoted text means to go-yaml v2, the library behind kubectl. The reader and the writer share it. */

type Resolved = null | boolean | number | bigint;

const WORDS = new Map<string, Resolved>();
for (
  const [value, spellings] of [
    [true, "y Y yes Yes YES on On ON true True TRUE"],
    [false, "n N no No NO off Off OFF false False FALSE"],
    [null, "~ null Null NULL"],
    [NaN, ".nan .NaN .NAN"],
    [Infinity, ".inf .Inf .INF +.inf +.Inf +.INF"],
    [-Infinity, "-.inf -.Inf -.INF"],
  ] as const
) for (const word of spellings.split(" ")) WORDS.set(word, value);

const SMALL_DECIMAL = /^(?:0|-?[1-9]\d{0,14})$/;
const INTEGER = /^([-+]?)(?:(0x[\da-f]+|0o[0-7]+|0b[01]+|[1-9]\d*)|0([0-7]*))$/i;
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?$/i;
const STRAY_UNDERSCORE = /\D_|_(?!\d)/;

function integer(text: string): number | bigint | undefined {
  const match = text.length <= 128 ? INTEGER.exec(text) : null;
  if (!match) return undefined;
  const [, sign, digits, octal] = match;
  const magnitude = BigInt(digits ?? `0o0${octal}`);
  const value = sign === "-" ? -magnitude : magnitude;
  // Go tries int64 and then uint64, which takes no sign.
  if (value < -(2n ** 63n) || value >= 2n ** (sign ? 63n : 64n)) return undefined;
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

function float(text: string): number | undefined {
  const value = FLOAT.test(text) ? Number(text) : NaN;
  return Number.isFinite(value) ? value : undefined;
}

/** The null, boolean or number that unquoted `text` stands for, or `undefined` if it is a string. */
export function resolvePlain(text: string): Resolved | undefined {
  if (text.length <= 5) {
    const word = text === "" ? null : WORDS.get(text);
    if (word !== undefined) return word;
  }
  const first = text[0];
  if (first > "9" || first < "+") return undefined;
  if (SMALL_DECIMAL.test(text)) return Number(text);
  const bare = text.replaceAll("_", "");
  if (first === ".") return STRAY_UNDERSCORE.test(text) ? undefined : float(bare);
  return integer(bare) ?? float(bare);
}

/** `int` for `!!int`, in either spelling. Any other tag gives `undefined`. */
export function standardTag(tag: string): string | undefined {
  return /^!(?:!|<tag:yaml\.org,2002:)([^>]+)/.exec(tag)?.[1];
}

function decodeBinary(text: string): string | undefined {
  try {
    return new TextDecoder().decode(Uint8Array.from(atob(text), (character) => character.charCodeAt(0)));
  } catch {
    return undefined;
  }
}

/** The value of a scalar whose tag names `type`, or `undefined` if it does not fit. An unknown type is a string. */
export function resolveTagged(text: string, type: string | undefined): Resolved | string | undefined {
  const value = resolvePlain(text);
  switch (type) {
    case "null":
      return value === null ? null : undefined;
    case "bool":
      return typeof value === "boolean" ? value : undefined;
    case "int":
      return typeof value === "bigint" || Number.isInteger(value) ? value : undefined;
    case "float":
      return typeof value === "bigint" || typeof value === "number" ? Number(value) : undefined;
    case "binary":
      return decodeBinary(text);
    default:
      return text;
  }
}

/** A number as Go writes a float64, such as `1e+06`. */
export function formatDouble(double: number): string {
  if (double === 0) return Object.is(double, -0) ? "-0" : "0";
  if (!Number.isFinite(double)) return Number.isNaN(double) ? ".nan" : double > 0 ? ".inf" : "-.inf";
  const size = Math.abs(double);
  return size >= 1e-4 && size < 1e6 ? String(double) : double.toExponential().replace(/(?<=e[-+])\d$/, "0$&");
}

/** The JSON key for a `value` that was written as `text`. kubectl keeps only the digits that a float32 holds. */
export function keyName(value: Resolved, text: string): string {
  if (typeof value !== "number" || integer(text.replaceAll("_", "")) !== undefined) return String(value);
  const single = Math.fround(value);
  const shortest = Array.from({ length: 9 }, (_, i) => Number(single.toPrecision(i + 1)));
  return formatDouble(single && shortest.find((digits) => Math.fround(digits) === single) || single);
}

const BASE_60 = /^[-+]?\d[\d_]*(?::[0-5]?\d)+(?:\.[\d_]*)?$/;
const CLOCK = String.raw`(?:[01]?\d|2[0-3]):[0-5]?\d:[0-5]?\d(?:[.,]\d+)?`;
const ZONE = String.raw`(?:Z|[-+](?:[01]\d|2[0-4]):(?:[0-5]\d|60))`;
const TIMESTAMP = new RegExp(String.raw`^(\d{4})-(\d\d?)-(\d\d?)(?:[Tt]${CLOCK}${ZONE}| +${CLOCK})?$`);

function isTimestamp(text: string): boolean {
  const match = TIMESTAMP.exec(text);
  if (!match) return false;
  const [year, month, day] = match.slice(1).map(Number);
  // The calendar repeats every 400 years, and Date.UTC misreads years below 100.
  const date = new Date(Date.UTC(2000 + year % 400, month - 1, day));
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day;
}

/** Whether some YAML 1.1 reader would take unquoted `text` for anything but a string. */
export function looksTyped(text: string): boolean {
  return resolvePlain(text) !== undefined || (text[0] <= "9" && (BASE_60.test(text) || isTimestamp(text)));
}
