import type { Emit } from "../plan/events.ts";
import type { Change } from "../plan/plan.ts";
import type { Observed } from "./waiter.ts";

/**
 * Tells a run in kapp's rhythm of applying, then waiting. Changes do not wait for each other's batches: only the news
 * of their waits is held back, until the batch's writes are done or the next batch begins.
 */
export class Progress {
  readonly #held = new Map<Change, Observed>();
  readonly #unattempted = new Set<Change>();
  #applied = 0;
  #waiting = 0;
  #settled = 0;
  #heading = { counts: "", at: 0 };

  constructor(readonly emit: Emit, readonly options: { total: number; interval: number }) {}

  begin(batch: readonly Change[]): void {
    this.flush();
    for (const change of batch) this.#unattempted.add(change);
    this.emit({ type: "applying", count: batch.length, done: this.#applied, total: this.options.total });
    this.#heading = { counts: "", at: -Infinity };
  }

  /** An attempt has ended: with `retry` to be repeated, and otherwise for good. */
  attempted(change: Change, outcome: { retry?: string; succeeded?: boolean }): void {
    this.#unattempted.delete(change);
    this.emit({ type: "applied", ref: change.ref, op: change.op, retry: outcome.retry });
    if (!outcome.succeeded) return;
    this.#applied++;
    this.#waiting++;
  }

  observed(change: Change, event: Observed): void {
    this.#held.set(change, event);
    this.catchUp();
  }

  /** Passes on what is held, unless a batch is still being written. */
  catchUp(): void {
    if (this.#unattempted.size === 0) this.flush();
  }

  flush(): void {
    if (this.#held.size === 0) return;
    const { total, interval } = this.options;
    const counts = `${this.#waiting} ${this.#settled}`;
    if (counts !== this.#heading.counts && performance.now() - this.#heading.at >= interval) {
      this.emit({ type: "waiting", count: this.#waiting, done: this.#settled, total });
      this.#heading = { counts, at: performance.now() };
    }
    for (const event of this.#held.values()) {
      this.emit(event);
      if (event.readiness.state !== "waiting") this.#waiting--;
      if (event.readiness.state === "ready") this.#settled++;
    }
    this.#held.clear();
  }
}
