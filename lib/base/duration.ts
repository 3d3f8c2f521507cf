import { InputError } from "./errors.ts";

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;

const NANOSECONDS = new Map([
  ["ns", 1],
  ["us", 1e3],
  ["\u00b5s", 1e3],
  ["\u03bcs", 1e3],
  ["ms", 1e6],
  ["s", 1e9],
  ["m", 60e9],
  ["h", 3600e9],
]);

/** Reads a Go duration, such as `90s` or `1h2m0.5s`, as milliseconds. Errors are worded as Go's are. */
export function parseDuration(text: string): number {
  const quoted = JSON.stringify(text);
  const invalid = () => new InputError(`time: invalid duration ${quoted}`);
  let rest = text.replace(/^[-+]/, "");
  if (rest === "0") return 0;

  let nanoseconds = 0;
  do {
    const term = /^(\d+\.?\d*|\.\d+)([^\d.]*)/.exec(rest);
    if (!term) throw invalid();
    const [whole, amount, unit] = term;
    if (!unit) throw new InputError(`time: missing unit in duration ${quoted}`);
    const scale = NANOSECONDS.get(unit);
    if (!scale) throw new InputError(`time: unknown unit ${JSON.stringify(unit)} in duration ${quoted}`);
    nanoseconds += Math.round(Number(amount) * scale);
    rest = rest.slice(whole.length);
  } while (rest);

  if (nanoseconds > 2 ** 63) throw invalid();
  return (text.startsWith("-") ? 0 - nanoseconds : nanoseconds) / 1e6;
}

/** Writes milliseconds as Go does: `250ms`, `1.5s`, `15m0s`. */
export function formatDuration(milliseconds: number): string {
  if (milliseconds === 0) return "0s";
  if (milliseconds < 0) return `-${formatDuration(-milliseconds)}`;
  if (milliseconds < 1e-3) return `${decimal(milliseconds * 1e6, 0)}ns`;
  if (milliseconds < 1) return `${decimal(milliseconds * 1e3, 3)}\u00b5s`;
  if (milliseconds < SECOND) return `${decimal(milliseconds, 6)}ms`;

  const hours = milliseconds >= HOUR ? `${Math.floor(milliseconds / HOUR)}h` : "";
  const minutes = milliseconds >= MINUTE ? `${Math.floor(milliseconds % HOUR / MINUTE)}m` : "";
  return `${hours}${minutes}${decimal(milliseconds % MINUTE / SECOND, 9)}s`;
}

function decimal(value: number, places: number): number {
  return Number(value.toFixed(places));
}
