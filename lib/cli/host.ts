import { KappError } from "../base/errors.ts";
import type { Environment } from "../settings/resolve.ts";

/** Everything that the CLI needs from its process, so that a test can run the CLI without starting one. */
export type Host = {
  env: Environment;
  /** These never wait and never throw. What they are given is written in order, as fast as it is read. */
  stdout(text: string): void;
  stderr(text: string): void;
  /** How many characters still wait for their reader. */
  unwritten(): number;
  /** Resolves once nothing is waiting. */
  written(): Promise<void>;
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
    this.exitCode = { SIGHUP: 129, SIGTERM: 143 }[signal] ?? 130;
  }
}
