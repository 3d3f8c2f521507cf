import { KappError } from "../resource/errors.ts";
import type { Environment } from "./flags/resolve.ts";

/** All that the command line uses of its process, so that a test can run it without starting one. */
export type Host = {
  env: Environment;
  /** These write everything before they return, and never throw. */
  stdout(text: string): void;
  stderr(text: string): void;
  /** Fills the buffer's start and gives the count, or null at the end of input. */
  readStdin(buffer: Uint8Array): Promise<number | null>;
  stdinIsTerminal: boolean;
  /** Present when standard output is a terminal. */
  terminal?: { size(): { columns: number; rows: number } };
  /** Aborted with an `Interrupt`. */
  signal: AbortSignal;
  /** Aborted once nobody reads standard output any more. */
  unread: AbortSignal;
};

export class Interrupt extends KappError {
  override name = "Interrupt";
  readonly exitCode: number;

  constructor(readonly signal: string) {
    super(`Interrupted by ${signal}`);
    this.exitCode = signal === "SIGTERM" ? 143 : 130;
  }
}
