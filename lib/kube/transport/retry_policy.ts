import { ApiError } from "../errors.ts";
import { WireError } from "./wire.ts";

/**
 * - `read`: safe to repeat.
 * - `optional`: a read that is not worth waiting for if its API is down.
 * - `probe`: an optional read that is not worth waiting for if its API is slow, either.
 * - `dryRun`: safe to repeat, but a 5xx may be the answer.
 * - `write`: repeated only if the server certainly did not act.
 */
export type Intent = "read" | "optional" | "probe" | "dryRun" | "write";

export type Situation = {
  intent: Intent;
  /** This request's failures so far, the present one included, and how many of them were timeouts. */
  failures: number;
  timeouts: number;
  /** Milliseconds since this request first failed. */
  failingFor: number;
  /** Milliseconds for which no connection could be made, for this request or any other. */
  downFor: number;
  /** Whether the server has ever answered. */
  reached: boolean;
  /** Whether it has ever granted a request. */
  accepted: boolean;
  /** Whether it has only just come back from being unreachable. */
  recovering: boolean;
  /** How long a server that went away is waited for. */
  budget: number;
};

export const RETRY_BUDGET = 90_000;
/** A server that has never answered is more likely misconfigured than restarting. */
const FIRST_CONTACT_BUDGET = 2000;
/** A 500 is more often a lasting fault, such as a broken conversion webhook, than a passing one. */
const INTERNAL_ERROR_BUDGET = 20_000;

export function shouldRetry(error: unknown, situation: Situation): boolean {
  if (error instanceof WireError) return retryWire(error, situation);
  return error instanceof ApiError && retryRefusal(error, situation);
}

function retryWire(error: WireError, situation: Situation): boolean {
  const { intent, failures, timeouts, failingFor, downFor, reached, budget } = situation;
  if (intent === "write" && error.mayHaveActed) return false;
  // A load balancer may show a wrong certificate for a moment while the servers behind it change.
  if (error.fault === "untrusted") return reached && failures < 7;
  if (error.fault === "timeout") return intent !== "probe" && timeouts < (reached ? 4 : 2) && failingFor < budget;
  if (error.fault === "unreachable") return reached ? downFor < budget || failures < 2 : downFor < FIRST_CONTACT_BUDGET;
  return reached ? failingFor < budget : failures < 7;
}

function retryRefusal({ code, message }: ApiError, situation: Situation): boolean {
  const { intent, failures, failingFor, recovering, accepted, budget } = situation;
  if (failingFor >= budget) return false;
  // A server that has just started refuses everyone until it has loaded its roles and service accounts.
  if (code === 403) return recovering;
  // Servers also say 401 when their own authenticator is briefly down.
  if (code === 401) return recovering || (accepted && failures < 4);
  if (code === 429) return true;
  if (code < 500 || (intent !== "read" && intent !== "dryRun")) return false;
  if (intent === "dryRun" && /\bwebhook\b/.test(message)) return false;
  if (code >= 502 && code <= 504) return true;
  return intent === "dryRun" ? failures < 5 : failingFor < INTERNAL_ERROR_BUDGET;
}

/** The pause after some failures in a row: it doubles from 50 ms up to 2 s, and is jittered. */
export function backoff(failures: number): number {
  return Math.min(2000, 50 * 2 ** (failures - 1)) * (0.75 + Math.random() / 2);
}

/**
 * How long the server may stay silent. It allows itself 34 s for a write and 60 s for a read, but a read is retried
 * sooner at first.
 */
export function patienceFor(intent: Intent, timeouts: number): number {
  if (intent === "probe") return 3000;
  if (intent === "write" || intent === "dryRun") return 40_000;
  return timeouts === 0 ? 20_000 : 65_000;
}
