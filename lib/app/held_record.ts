import { inBackground, withDeadline } from "../base/concurrency.ts";
import { inContext } from "../base/errors.ts";
import { describeApp } from "../model/events.ts";
import type { Cluster } from "../kube/cluster.ts";
import { isApiError, LostAnswerError } from "../kube/errors.ts";
import { CONFIG_MAP } from "../kube/known_types.ts";
import { LockError, StalePlanError } from "./errors.ts";
import { activeLock, lockOn, type LockOwner, type LockWait, whenUnlocked, withLock, withoutLock } from "./lock.ts";
import { createRecord } from "./move.ts";
import { type AppRecord, readRecord, stampOf, timestamp } from "./record.ts";
import { isAlreadyExists, isInDoubt, persistently } from "./retry.ts";

const RENEW_WHEN_IDLE = 5000;
const RENEW_WHEN_WRITING = 1000;
/** If the lock was last renewed longer ago than this, it is renewed before the next write. */
const TRUSTED_FOR = 4000;
const LONGEST_WRITE = 10_000;
const DELETED = "its record was deleted";

/** An edit is applied again to a fresh copy after a conflict, so it must not depend on being run once. */
export type RecordEdit = (record: AppRecord) => AppRecord;

export type HoldOptions = LockWait & {
  /** The name of the lock's holder. If it is absent, no lock is taken or waited for. */
  holder?: string;
  takeLock: boolean;
  /** An edit to the record, made in the same write that takes the lock. */
  edit: RecordEdit;
};

/** An app's record while one run changes the app. All writes to the record go through this, and it renews the lock. */
export class HeldRecord {
  readonly #cluster: Cluster;
  readonly #lost = new AbortController();
  #record: AppRecord;
  #owner?: LockOwner;
  #timer?: ReturnType<typeof setInterval>;
  #queue: Promise<unknown> = Promise.resolve();
  #renewal?: Promise<void>;
  #confirmedAt: number;
  #usedAt = performance.now();

  private constructor(cluster: Cluster, record: AppRecord, owner: LockOwner | undefined) {
    this.#cluster = cluster;
    this.#record = record;
    this.#owner = owner;
    this.#confirmedAt = performance.now();
    if (owner) this.#timer = setInterval(() => this.#renew(), RENEW_WHEN_IDLE);
  }

  /**
   * Creates the record if it is not stored yet, or waits for its lock. Throws `StalePlanError` if another run has
   * created, changed or deleted the app since `seen` was read.
   */
  static async take(cluster: Cluster, seen: AppRecord, options: HoldOptions): Promise<HeldRecord> {
    const { holder, edit, signal } = options;
    const owner = holder === undefined
      ? undefined
      : { id: crypto.randomUUID(), holder, since: timestamp(cluster.now()) };
    const locked = (record: AppRecord): AppRecord =>
      owner ? withLock(edit(record), owner, cluster.now()) : edit(record);
    const stale = new StalePlanError(
      `App ${describeApp(seen.app)} was changed by another run after this plan was made`,
      {
        hint: "Nothing was written. Run the command again for a new plan.",
      },
    );
    if (!seen.object.metadata.uid) {
      const created = await createRecord(cluster, locked(seen)).catch((error) => {
        throw isAlreadyExists(error) ? stale : error;
      });
      return new HeldRecord(cluster, created, owner);
    }

    const taken = await persistently(async (repeated) => {
      let current = repeated ? await reread(cluster, seen) : seen;
      if (owner && current && lockOn(current)?.id === owner.id) return current;
      if (owner && current && !options.takeLock && activeLock(current, cluster.now())) {
        current = await whenUnlocked(cluster, current, options);
      }
      if (!current || current.object.metadata.uid !== seen.object.metadata.uid) throw stale;
      if (owner && stampOf(current).lastChange !== stampOf(seen).lastChange) throw stale;
      signal?.throwIfAborted();
      return await write(cluster, locked(current)).catch((error) => {
        throw isApiError(error, 404) ? stale : error;
      });
    });
    return new HeldRecord(cluster, taken, owner);
  }

  get record(): AppRecord {
    return this.#record;
  }

  /** Whether the lock was taken and has not been freed. */
  get isLocked(): boolean {
    return this.#owner !== undefined;
  }

  /** Aborts, with a `LockError`, once another run is known to have the lock. */
  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  /** Called before every write to the app. Resolves while the lock is known to be held, and throws once it is lost. */
  async confirm(): Promise<void> {
    if (!this.#owner) return;
    const now = performance.now();
    const [age, idle] = [now - this.#confirmedAt, now - this.#usedAt];
    if (age > TRUSTED_FOR || (age > RENEW_WHEN_WRITING && idle > RENEW_WHEN_WRITING)) await this.#renew();
    else if (age > RENEW_WHEN_WRITING) this.#renew();
    this.#usedAt = performance.now();
    this.lost.throwIfAborted();
  }

  /** Writes the record, which also renews the lock. */
  update(edit: RecordEdit): Promise<void> {
    return this.#write((record) =>
      this.#owner ? withLock(edit(record), this.#owner, this.#cluster.now()) : edit(record)
    );
  }

  /** Writes the record for the last time, without the lock. */
  async release(edit: RecordEdit): Promise<void> {
    clearInterval(this.#timer);
    // If this write fails, the lock is left to expire.
    await this.#write((record) => this.#owner ? withoutLock(edit(record)) : edit(record), { releases: true })
      .finally(() => this.#owner = undefined);
  }

  /** Stops renewing, for a record that is about to be deleted. */
  async letGo(): Promise<void> {
    clearInterval(this.#timer);
    await this.#queue;
    this.#owner = undefined;
  }

  #renew(): Promise<void> {
    return this.#renewal ??= inBackground(this.update((record) => record).finally(() => this.#renewal = undefined));
  }

  #write(edit: RecordEdit, { releases = false } = {}): Promise<void> {
    let doubted = false;
    const written = this.#queue.then(() =>
      persistently(async (repeated) => {
        this.lost.throwIfAborted();
        const loss = repeated ? await this.#refresh() : undefined;
        // If an earlier try at releasing got no answer, it may have succeeded, which explains why the lock is gone.
        if (loss && releases && doubted) return;
        if (loss) throw this.#lose(loss);
        const sentAt = performance.now();
        this.#record = await write(this.#cluster, edit(this.#record)).catch((error) => {
          doubted ||= isInDoubt(error);
          throw isApiError(error, 404) ? this.#lose(DELETED) : error;
        });
        this.#confirmedAt = sentAt;
      })
    );
    this.#queue = written.catch(() => {});
    return written;
  }

  /** Reads the record again, and says how the lock was lost if it was. */
  async #refresh(): Promise<string | undefined> {
    const current = await reread(this.#cluster, this.#record);
    if (!current) return DELETED;
    const lock = lockOn(current);
    if (this.#owner && lock?.id !== this.#owner.id) return `it was taken by ${lock?.holder ?? "another run"}`;
    this.#record = current;
  }

  #lose(how: string): LockError {
    clearInterval(this.#timer);
    const error = new LockError(
      `Stopped writing, having lost the lock on app ${describeApp(this.#record.app)}: ${how}`,
    );
    this.#lost.abort(error);
    return error;
  }
}

async function reread(cluster: Cluster, { object }: AppRecord): Promise<AppRecord | undefined> {
  const { namespace, name = "", uid } = object.metadata;
  const current = await cluster.get(CONFIG_MAP, { namespace, name });
  return current && current.metadata.uid === uid ? readRecord(current) : undefined;
}

/** A write that stalls is given up, to be tried again, well before the lock would expire. */
function write(cluster: Cluster, { object }: AppRecord): Promise<AppRecord> {
  return withDeadline(LONGEST_WRITE, async (signal) => {
    try {
      return readRecord(await cluster.update(CONFIG_MAP, object, { signal }));
    } catch (error) {
      if (signal.aborted) throw new LostAnswerError("Updating app: the server did not answer", { cause: error });
      throw inContext("Updating app", error);
    }
  });
}
