/**
 * Deno runs a file's tests one at a time, and replays mostly wait. So while one test awaits its job, this starts the
 * jobs of the tests that follow.
 */
export class ReadAhead<Job, Result> {
  readonly #started = new Map<Job, Promise<Result>>();
  readonly #running = new Set<Promise<unknown>>();
  #ahead: Job[] = [];

  constructor(
    readonly jobs: readonly Job[],
    readonly options: { atOnce: number; run: (job: Job) => Promise<Result> },
  ) {}

  resultOf(job: Job): Promise<Result> {
    this.#ahead = this.jobs.slice(this.jobs.indexOf(job) + 1).filter((later) => !this.#started.has(later));
    if (!this.#started.has(job)) this.#start(job);
    this.#fill();
    return this.#started.get(job)!;
  }

  /** Waits for the jobs that are running. No other starts until the next result is asked for. */
  async drain(): Promise<void> {
    this.#ahead = [];
    await Promise.all(this.#running);
  }

  #fill(): void {
    while (this.#ahead.length > 0 && this.#running.size < this.options.atOnce) this.#start(this.#ahead.shift()!);
  }

  #start(job: Job): void {
    const result = this.options.run(job);
    const ended = result.catch(() => {}).then(() => {
      this.#running.delete(ended);
      this.#fill();
    });
    this.#started.set(job, result);
    this.#running.add(ended);
  }
}
