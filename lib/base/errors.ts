/** Every failure that is not a bug in kapp. Callers branch on the class, never on the text. */
export class KappError extends Error {
  override name = "KappError";
  /** What the user can do next. It is printed on a line of its own. */
  hint?: string;

  constructor(message: string, options: { cause?: unknown; hint?: string } = {}) {
    super(message, "cause" in options ? { cause: options.cause } : undefined);
    this.hint = options.hint;
  }
}

/** Manifests, Config, flags or options are wrong. Nothing was changed. */
export class InputError extends KappError {
  override name = "InputError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Puts `context: ` before an error's message, keeping its class and hint. */
export function inContext(context: string, error: unknown): Error {
  if (!(error instanceof KappError)) return error instanceof Error ? error : new Error(String(error));
  const copy: KappError = Object.create(Object.getPrototypeOf(error), Object.getOwnPropertyDescriptors(error));
  copy.message = `${context}: ${error.message}`;
  return Object.defineProperty(copy, "stack", { value: error.stack, configurable: true, writable: true });
}

/** A heading and one `- item` line each, as validation and ownership errors are written. */
export function dashList(heading: string, items: readonly string[]): string {
  return [`${heading}:`, ...items.map((item) => `- ${item}`)].join("\n");
}

/** How API errors, timeouts and collected failures list things: `[a]` for one, a spaced list for more. */
export function bracketList(items: readonly string[]): string {
  return items.length === 1 ? `[${items[0]}]` : `\n\n${items.map((item) => `  - ${item}\n\n`).join("")}`;
}
