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
