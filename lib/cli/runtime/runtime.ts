export type Stream = "stdout" | "stderr";
export type SignalName = "SIGINT" | "SIGTERM" | "SIGHUP" | "SIGBREAK";

/**
 * The few things that the command line does one way on Deno and another on Node. Everything else uses `node:` modules.
 * These cannot: on Deno, `node:fs` and `process` take as long to load as `kapp version` takes to run, and `fs.write`
 * blocks the whole process while a pipe is full.
 */
export type Runtime = {
  args: string[];
  pid: number;
  windows: boolean;
  env(): Record<string, string | undefined>;
  cwd(): string;
  /** Throws unless something, if only a broken link, is at the path. */
  lstat(path: string): unknown;
  /** Absent if asking for it would need a permission. */
  hostname(): string | undefined;
  /** Fills the buffer's start and gives the count, or null at the end of input. */
  readStdin(buffer: Uint8Array): Promise<number | null>;
  /** Writes some of the bytes from another thread, and gives their count. That is 0 if a non-blocking pipe is full. */
  write(stream: Stream, bytes: Uint8Array): Promise<number>;
  isTerminal(stream: Stream | "stdin"): boolean;
  /** Throws if the terminal has gone away. */
  terminalSize(): { columns: number; rows: number };
  /** Whether the process was started with SIGHUP ignored, as by `nohup`. Absent if there is no way to tell. */
  ignoresHangUp(): boolean | undefined;
  onSignal(name: SignalName, listener: () => void): void;
  /** Takes the errors that are thrown outside any awaited promise, which would otherwise end the process. */
  onStrayError(listener: (error: unknown) => void): void;
  /** Ends the process, even while a read or a write is blocked. */
  exit(code: number): never;
};
