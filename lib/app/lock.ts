// Allows one run at a time per app. The lock is an expiring annotation on the app's record rather than a Lease, which
// an account with a minimal Role could not create.
import { pause } from "../base/concurrency.ts";
import { formatDuration } from "../base/duration.ts";
import { OURS } from "../resource/names.ts";
import { annotation } from "../resource/resource.ts";
import { describeApp, type Emit } from "../model/events.ts";
import { decodeLock, encodeLock, type Lock } from "../formats/annotations.ts";
import type { CallOptions, Cluster } from "../kube/cluster.ts";
import { findRecord } from "./app.ts";
import { LockError } from "./errors.ts";
import { type AppRecord, timestamp, withRecordAnnotation } from "./record.ts";

/** How long a lock outlives its last renewal. */
const LIFETIME = 30_000;
const POLL_INTERVAL = 500;

export type LockOwner = Pick<Lock, "id" | "holder" | "since">;

export function lockOn(record: AppRecord): Lock | undefined {
  return decodeLock(annotation(record.object, OURS.lock));
}

export function activeLock(record: AppRecord, now: number): Lock | undefined {
  const lock = lockOn(record);
  return lock && Date.parse(lock.expires) > now ? lock : undefined;
}

export function withLock(record: AppRecord, owner: LockOwner, now: number): AppRecord {
  const renewal = (lockOn(record)?.renewal ?? 0) + 1;
  return withRecordAnnotation(record, OURS.lock, encodeLock({ ...owner, expires: timestamp(now + LIFETIME), renewal }));
}

export function withoutLock(record: AppRecord): AppRecord {
  return withRecordAnnotation(record, OURS.lock, undefined);
}

export type LockWait = CallOptions & { timeout: number; emit: Emit };

/** Waits until no run holds the app, and returns its record as it then is: undefined if that run deleted it. */
export async function whenUnlocked(
  cluster: Cluster,
  record: AppRecord,
  wait: LockWait,
): Promise<AppRecord | undefined> {
  const { app } = record;
  const deadline = performance.now() + wait.timeout;
  let announced: string | undefined;
  let current: AppRecord | undefined = record;
  for (let lock; current && (lock = activeLock(current, cluster.now()));) {
    const { id, holder, since } = lock;
    if (performance.now() >= deadline) {
      throw new LockError(
        `App ${describeApp(app)} is locked by ${holder} since ${since} (waited ${formatDuration(wait.timeout)})`,
        {
          hint: `The lock of a run that was killed expires within ${formatDuration(LIFETIME)}. Wait longer with ` +
            "--lock-timeout, or stop that run's writes with --dangerous-take-lock.",
        },
      );
    }
    if (announced !== id) wait.emit({ type: "locked", app, holder, since });
    announced = id;
    await pause(POLL_INTERVAL, wait.signal);
    current = await findRecord(cluster, app, wait);
  }
  // The run that was waited for may have installed kinds, and made objects of them.
  if (announced !== undefined) await cluster.discover({ signal: wait.signal, refresh: true });
  return current;
}
