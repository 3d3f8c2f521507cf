/** Local time as progress lines start with it: `4:48:08AM`. */
export function clockTime(now: number): string {
  const date = new Date(now);
  const hours = date.getHours();
  const [minutes, seconds] = [date.getMinutes(), date.getSeconds()].map((part) => String(part).padStart(2, "0"));
  return `${hours % 12 || 12}:${minutes}:${seconds}${hours < 12 ? "AM" : "PM"}`;
}

/** A `--debug` line, whose hour has two digits. */
export function debugLine(text: string, now: number): string {
  return `${clockTime(now).padStart("04:48:37AM".length, "0")}: debug: ${text}`;
}

const AGE_UNITS = [["y", 365 * 86400], ["d", 86400], ["h", 3600], ["m", 60]] as const;

/** The time since an RFC 3339 moment, in one unit and rounded down. A second of clock skew counts as `0s`. */
export function age(since: string | undefined, now: number): string {
  const seconds = Math.trunc((now - Date.parse(since ?? "")) / 1000);
  if (Number.isNaN(seconds)) return "";
  if (seconds < -1) return "<invalid>";
  const unit = AGE_UNITS.find(([, length]) => seconds >= length);
  return unit ? `${Math.floor(seconds / unit[1])}${unit[0]}` : `${Math.max(0, seconds)}s`;
}

/** An RFC 3339 moment in UTC and whole seconds; empty if there is none. */
export function wholeSeconds(time: string | undefined): string {
  const date = new Date(time ?? "");
  return Number.isNaN(date.getTime()) ? "" : date.toISOString().replace(/\.\d+Z$/, "Z");
}
