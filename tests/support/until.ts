import { setTimeout as sleep } from "node:timers/promises";

/**
 * Polls until the condition gives a truthy value, and returns that value. An error from the condition counts as "not
 * yet", and the last one becomes the cause of the timeout.
 */
export async function until<T>(
  description: string,
  condition: () => T | Promise<T>,
  { timeout = 90_000 } = {},
): Promise<NonNullable<T>> {
  const deadline = Date.now() + timeout;
  for (let pause = 20;; pause = Math.min(pause * 1.5, 500)) {
    let cause: unknown;
    try {
      const value = await condition();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`Timed out waiting until ${description}`, { cause });
    await sleep(pause);
  }
}
