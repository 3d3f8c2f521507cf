import type { Runtime, Stream } from "./runtime/runtime.ts";

/**
 * How long to wait before retrying a full pipe. A pipe inherited in non-blocking mode fails a write instead of waiting.
 */
const RETRY_MS = 5;

/**
 * Holds output until its reader takes it, so that a reader who stalls stops neither the lock's renewal nor signals.
 * The two streams share one queue, which keeps their order when both go to one place.
 */
export class WriteQueue {
  readonly #write: Runtime["write"];
  readonly #waiting: { stream: Stream; text: string }[] = [];
  readonly #broken = { stdout: new AbortController(), stderr: new AbortController() };
  #size = 0;
  #writing?: Promise<void>;

  constructor(write: Runtime["write"]) {
    this.#write = write;
  }

  /** How many characters have not been written yet. */
  get size(): number {
    return this.#size;
  }

  /** Aborted with the error of a failed write. The rest is then dropped: losing output must not stop a deploy half-way. */
  broken(stream: Stream): AbortSignal {
    return this.#broken[stream].signal;
  }

  add(stream: Stream, text: string): void {
    const last = this.#waiting.at(-1);
    if (last?.stream === stream) last.text += text;
    else this.#waiting.push({ stream, text });
    this.#size += text.length;
    this.#writing ??= this.#writeAll();
  }

  /** Resolves when nothing is left to write. */
  async drained(): Promise<void> {
    await this.#writing;
  }

  async #writeAll(): Promise<void> {
    for (let next = this.#waiting.shift(); next; next = this.#waiting.shift()) {
      await this.#writeWhole(next.stream, new TextEncoder().encode(next.text));
      this.#size -= next.text.length;
    }
    this.#writing = undefined;
  }

  async #writeWhole(stream: Stream, bytes: Uint8Array): Promise<void> {
    try {
      while (bytes.length > 0 && !this.broken(stream).aborted) {
        const count = await this.#write(stream, bytes);
        if (count === 0) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
        bytes = bytes.subarray(count);
      }
    } catch (error) {
      this.#broken[stream].abort(error);
    }
  }
}
