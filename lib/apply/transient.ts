import type { ResourceRef } from "../resource/resource.ts";
import { isApiError } from "../kube/errors.ts";
import { isInDoubt } from "../app/retry.ts";
import { TryAgain } from "./attempts.ts";
import { describeFailure } from "./errors.ts";

const WEBHOOK_DOWN = /failed calling (admission )?webhook|conversion webhook for .+ failed/;
/** Long enough for an API server to restart, and short enough that a lasting 5xx is not waited on for the whole timeout. */
const SERVER_PATIENCE = 2 * 60_000;

/** A reason to try again, if a write failed through the server, the network or a webhook that is not up yet. */
export function transientFailure(
  error: unknown,
  { doing, ref }: { doing: string; ref: ResourceRef },
): TryAgain | undefined {
  if (!isInDoubt(error)) return undefined;
  const text = describeFailure(doing, ref, error as Error);
  if (!isApiError(error)) return new TryAgain(text, { quiet: true });
  return new TryAgain(text, WEBHOOK_DOWN.test(error.message) ? {} : { patience: SERVER_PATIENCE });
}
