import { onAbort, type Signals } from "../../base/abort.ts";

const MAX_CONCURRENCY = 64;
/** More than one, so that a single stalled request never holds up all others. */
const MIN_CONCURRENCY = 2;
/** After the concurrency limit was lowered, this many successes raise it by one. */
const SUCCESSES_PER_PLACE = 4;
/** Carvel kapp's default. */
const QPS_WITH_ONLY_BURST = 1000;

export type RateLimit = { qps?: number; burst?: number };

/** `strained`: the server said 429, or the link broke under the load. */
export type Release = (outcome: "answered" | "strained" | "other") => void;

/**
 * Decides when a request may start. The concurrency limit halves under strain and slowly recovers with success.
 * Requests wait in queues ("lanes") that take turns, so that a lone one never waits behind hundreds of another sort.
 */
export class Throttle {
  readonly #lanes = new Map<string, Set<() => void>>();
  readonly #qps: number;
  readonly #burst: number;
  #limit = MAX_CONCURRENCY;
  #active = 0;
  /** Counts the times that the limit was lowered. Requests begun before the last one say nothing about the new limit. */
  #epoch = 0;
  #tokens: number;
  #refilledAt = performance.now();
  #refill?: ReturnType<typeof setTimeout>;

  /** `burst` defaults to one second's worth of `qps`. With neither there is no rate limit. */
  constructor({ qps, burst }: RateLimit = {}) {
    this.#qps = qps ?? (burst === undefined ? 0 : QPS_WITH_ONLY_BURST);
    this.#tokens = this.#burst = Math.max(1, burst ?? this.#qps);
  }

  async acquire(lane: string, signals: Signals): Promise<Release> {
    for (const signal of signals) signal?.throwIfAborted();
    if (this.#lanes.size > 0 || !this.#admit()) await this.#queue(lane, signals);
    const epoch = this.#epoch;
    return (outcome) => this.#release(outcome, epoch);
  }

  #queue(name: string, signals: Signals): Promise<void> {
    return new Promise((resolve, reject) => {
      const lane = this.#lanes.get(name) ?? new Set();
      const leave = () => {
        for (const withdraw of withdrawals) withdraw();
        lane.delete(start);
        if (lane.size === 0) this.#lanes.delete(name);
        if (this.#lanes.size === 0) clearTimeout(this.#refill);
      };
      const start = () => {
        leave();
        resolve();
      };
      const withdrawals = signals.map((signal) =>
        onAbort(signal, () => {
          leave();
          reject(signal!.reason);
        })
      );
      this.#lanes.set(name, lane.add(start));
    });
  }

  #release(outcome: Parameters<Release>[0], epoch: number): void {
    if (outcome === "answered") this.#limit = Math.min(MAX_CONCURRENCY, this.#limit + 1 / SUCCESSES_PER_PLACE);
    if (outcome === "strained" && epoch === this.#epoch) {
      this.#limit = Math.max(MIN_CONCURRENCY, this.#limit / 2);
      this.#epoch++;
    }
    this.#active--;
    this.#dispatch();
  }

  #dispatch(): void {
    while (this.#lanes.size > 0 && this.#admit()) {
      const [[name, lane]] = this.#lanes;
      const [start] = lane;
      this.#lanes.delete(name);
      this.#lanes.set(name, lane);
      start();
    }
  }

  /** Counts a request as started, if the concurrency limit and the rate limit allow it. */
  #admit(): boolean {
    if (this.#active >= Math.floor(this.#limit) || (this.#qps > 0 && !this.#takeToken())) return false;
    this.#active++;
    return true;
  }

  /** Without a token, arranges to dispatch when the next is due. */
  #takeToken(): boolean {
    const now = performance.now();
    this.#tokens = Math.min(this.#burst, this.#tokens + (now - this.#refilledAt) * this.#qps / 1000);
    this.#refilledAt = now;
    if (this.#tokens < 1) {
      clearTimeout(this.#refill);
      this.#refill = setTimeout(() => this.#dispatch(), Math.ceil((1 - this.#tokens) * 1000 / this.#qps));
      return false;
    }
    this.#tokens--;
    return true;
  }
}
