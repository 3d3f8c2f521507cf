const waiting = new WeakMap<AbortSignal, Set<() => void>>();

/**
 * Calls `callback` when the signal aborts, and returns a function that unregisters it. A signal gets one real listener
 * however many requests share it, because adding and removing listeners takes time in proportion to their number.
 */
export function onAbort(signal: AbortSignal | undefined, callback: () => void): () => void {
  if (!signal) return () => {};
  let callbacks = waiting.get(signal);
  if (!callbacks) {
    const created = callbacks = new Set();
    waiting.set(signal, created);
    signal.addEventListener("abort", () => created.forEach((each) => each()), { once: true });
  }
  callbacks.add(callback);
  return () => callbacks.delete(callback);
}

export type Signals = readonly (AbortSignal | undefined)[];

/** Settles as `work` does, unless a signal aborts first. The work itself goes on, since others may share it. */
export function unlessAborted<T>(work: Promise<T>, signals: Signals): Promise<T> {
  return new Promise((resolve, reject) => {
    const withdrawals = signals.map((signal) => onAbort(signal, () => reject(signal!.reason)));
    for (const signal of signals) if (signal?.aborted) reject(signal.reason);
    work.then(resolve, reject).then(() => withdrawals.forEach((withdraw) => withdraw()));
  });
}
