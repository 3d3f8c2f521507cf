import { pause } from "../base/concurrency.ts";
import { isApiError, LostAnswerError } from "../kube/errors.ts";

const MOST_CONFLICTS = 100;
const MOST_DOUBTS = 12;

/** Whether a write got no answer or a 5xx, so that it may or may not have happened. */
export function isInDoubt(error: unknown): boolean {
  return error instanceof LostAnswerError || (isApiError(error) && error.code >= 500);
}

export function isConflict(error: unknown): boolean {
  return isApiError(error, 409) && error.reason !== "AlreadyExists";
}

export function isAlreadyExists(error: unknown): boolean {
  return isApiError(error, 409) && error.reason === "AlreadyExists";
}

/**
 * Retries a write of the app's own state after a conflict, a lost answer or a 5xx. The write must be safe to repeat.
 */
export async function persistently<T>(write: (repeated: boolean) => Promise<T>, signal?: AbortSignal): Promise<T> {
  for (let conflicts = 0, doubts = 0;;) {
    try {
      return await write(conflicts + doubts > 0);
    } catch (error) {
      let longestPause: number;
      if (isConflict(error) && conflicts < MOST_CONFLICTS) longestPause = Math.min(10 * conflicts++, 50);
      else if (isInDoubt(error) && doubts < MOST_DOUBTS) longestPause = Math.min(100 * 2 ** doubts++, 5000);
      else throw error;
      await pause(Math.random() * longestPause, signal);
    }
  }
}
