const BINARY = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];

function amountOf(quantity: string): number {
  const [, digits, suffix] = /^([\d.]+(?:e[-+]?\d+)?)(.*)$/.exec(quantity) ?? [];
  if (BINARY.includes(suffix)) return Number(digits) * 1024 ** (BINARY.indexOf(suffix) + 1);
  return DECIMAL.includes(suffix) ? Number(digits) * 1000 ** (DECIMAL.indexOf(suffix) - 3) : NaN;
}

function amounts(message: string, heading: string): Map<string, number> {
  const list = new RegExp(`${heading}: (\\S+)`).exec(message)?.[1] ?? "";
  const pairs = list.split(",").filter(Boolean).map((pair) => pair.split("="));
  return new Map(pairs.map(([name, quantity = ""]) => [name, amountOf(quantity)]));
}

/** Whether a refusal is by a quota that the object would fit if other objects gave up their share. */
export function couldFitQuota({ message }: { message: string }): boolean {
  if (!message.includes("exceeded quota")) return false;
  const limits = amounts(message, "limited");
  return [...amounts(message, "requested")].every(([name, amount]) => amount <= limits.get(name)!);
}
