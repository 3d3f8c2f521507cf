import assert from "node:assert/strict";
import { ApiError } from "../../../lib/kube/errors.ts";
import { shouldRetry } from "../../../lib/kube/transport/retry_policy.ts";
import { WireError } from "../../../lib/kube/transport/wire.ts";

const usual = { failures: 1, timeouts: 0, failingFor: 0, downFor: 0, reached: true, recovering: false, budget: 90_000 };
const wire = (fault) => new WireError(fault, "");
const refusal = (code, message = "") => new ApiError(message, { code });

const cases = [
  ["a read that was cut", wire("cut"), { intent: "read" }, true],
  ["a dry run that stalled", wire("timeout"), { intent: "dryRun", timeouts: 1 }, true],
  ["a read that keeps stalling", wire("timeout"), { intent: "read", timeouts: 4 }, false],
  ["a probe that stalled", wire("timeout"), { intent: "probe", timeouts: 1 }, false],
  ["a write that was cut", wire("cut"), { intent: "write" }, false],
  ["a write that stalled", wire("timeout"), { intent: "write" }, false],
  ["a write that was never sent", wire("unsent"), { intent: "write" }, true],
  ["a write while the server is away", wire("unreachable"), { intent: "write", downFor: 60_000, failures: 30 }, true],
  ["a server that stays away", wire("unreachable"), { intent: "read", downFor: 90_000, failures: 2 }, false],
  ["a server that never answered", wire("unreachable"), { intent: "read", reached: false, downFor: 2000 }, false],
  ["a bad certificate", wire("untrusted"), { intent: "read", reached: false }, false],
  ["a certificate that has turned bad", wire("untrusted"), { intent: "read" }, true],
  ["a wrong token", refusal(401), { intent: "read", accepted: false }, false],
  ["a 401 for a token that has worked", refusal(401), { intent: "write", accepted: true }, true],
  ["a throttled write", refusal(429), { intent: "write" }, true],
  ["throttling without end", refusal(429), { intent: "read", failingFor: 90_000 }, false],
  ["a write's 503", refusal(503), { intent: "write" }, false],
  ["a read's 503", refusal(503), { intent: "read", failingFor: 60_000 }, true],
  ["a read's lasting 500", refusal(500), { intent: "read", failingFor: 20_000 }, false],
  ["an optional read's 503", refusal(503), { intent: "optional" }, false],
  ["a dry run's 500", refusal(500), { intent: "dryRun" }, true],
  ["a dry run's dead webhook", refusal(500, 'failed calling webhook "w"'), { intent: "dryRun" }, false],
  ["a 403", refusal(403), { intent: "read" }, false],
  ["a 403 from a server that has just started", refusal(403), { intent: "write", recovering: true }, true],
  ["a conflict", refusal(409), { intent: "dryRun" }, false],
  ["an error of our own", new TypeError(), { intent: "read" }, false],
];
for (const [name, error, situation, expected] of cases) {
  Deno.test(`shouldRetry() ${expected ? "repeats" : "gives up on"} ${name}`, () => {
    assert.equal(shouldRetry(error, { ...usual, ...situation }), expected);
  });
}
