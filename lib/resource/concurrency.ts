/** Runs a task once fewer than the limit are running. Tasks start in the order in which they were given. */
export type Limiter = <T>(task: () => Promise<T>) => Promise<T>;

export function limiter(limit: number): Limiter {
  const queue: (() => void)[] = [];
  let next = 0;
  let running = 0;
  return async (task) => {
    if (running < limit) running++;
    else await new Promise<void>((start) => queue.push(start));
    try {
      return await task();
    } finally {
      if (next < queue.length) queue[next++]();
      else running--;
    }
  };
}

/** Like `Promise.all` over `items`, a few at a time. After a failure no further item starts. */
export async function mapLimited<T, R>(
  items: readonly T[],
  limit: number,
  action: (item: T) => Promise<R>,
): Promise<R[]> {
  const results = new Array<R>(items.length);
  let next = 0;
  const work = async (): Promise<void> => {
    try {
      while (next < items.length) {
        const index = next++;
        results[index] = await action(items[index]);
      }
    } catch (error) {
      next = items.length;
      throw error;
    }
  };
  await Promise.all(Array.from({ length: Math.min(limit, items.length) }, work));
  return results;
}

/** Marks a promise that will be awaited later, or never, so that its failure meanwhile is no unhandled rejection. */
export function inBackground<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}

/** Waits, and throws the signal's reason if it aborts first. */
export function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    if (signal?.aborted) return reject(signal.reason);
    const abort = (): void => {
      clearTimeout(timer);
      reject(signal!.reason);
    };
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, milliseconds);
    signal?.addEventListener("abort", abort, { once: true });
  });
}

/** Runs a task with a signal that aborts after a while. `AbortSignal.timeout` would keep Deno alive until it fired. */
export async function withDeadline<T>(milliseconds: number, task: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(new DOMException("The time is up", "TimeoutError")), milliseconds);
  try {
    return await task(deadline.signal);
  } finally {
    clearTimeout(timer);
  }
}
