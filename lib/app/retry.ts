import { pause } from "../resource/concurrency.ts";
import { isApiError, LostAnswerError } from "../kube/errors.ts";

const ATTEMPTS = 12;

/** Whether a write may have failed through no fault of its own. It may also have happened. */
export function isInDoubt(error: unknown): boolean {
  return error instanceof LostAnswerError || (isApiError(error) && error.code >= 500);
}

export function isConflict(error: unknown): boolean {
  return isApiError(error, 409) && error.reason !== "AlreadyExists";
}

export function isAlreadyExists(error: unknown): boolean {
  return isApiError(error, 409) && error.reason === "AlreadyExists";
}

/** Repeats a write of the app's own state after a conflict or a doubtful end. It must be safe to repeat. */
export async function persistently<T>(write: (repeated: boolean) => Promise<T>, signal?: AbortSignal): Promise<T> {
  for (let attempt = 0;; attempt++) {
    try {
      return await write(attempt > 0);
    } catch (error) {
      if (attempt >= ATTEMPTS && !isConflict(error) || attempt >= ATTEMPTS * 10) throw error;
      if (!isConflict(error) && !isInDoubt(error)) throw error;
      if (attempt > 0) {
        await pause(Math.random() * (isConflict(error) ? 50 : Math.min(100 * 2 ** attempt, 5000)), signal);
      }
    }
  }
}
