/**
 * Text that cannot be read. It never quotes the text, which may be secret, and it does not know the file: callers add
 * that. `message` is `line N: reason`.
 */
export class YamlError extends Error {
  override name = "YamlError";

  /** `line` counts from 1, and is absent where the whole text is at fault. */
  constructor(readonly reason: string, readonly line?: number) {
    super(line === undefined ? reason : `line ${line}: ${reason}`);
  }
}

/** Something that was read as kubectl reads it, but is probably a mistake. */
export type YamlWarning = { line: number; message: string };
