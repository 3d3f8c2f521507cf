import { setTimeout as sleep } from "node:timers/promises";
import type { FaultProxy } from "../sandbox/fault_proxy.ts";
import { isWatch, type LoggedRequest } from "../sandbox/fault_rules.ts";

/** How long a client must have been silent before it is taken to be waiting for answers. */
const SILENCE = 400;

/**
 * Gives the requests of each sequential round trip that `run` makes. Requests are held until the client has nothing more
 * to send, and are then let through together, so the count does not depend on how fast the server is.
 */
export async function roundTrips(proxy: FaultProxy, run: () => Promise<unknown>): Promise<LoggedRequest[][]> {
  const rounds: LoggedRequest[][] = [];
  let held: LoggedRequest[] = [];
  let gate = Promise.withResolvers<void>();
  const hold = (request: LoggedRequest) => {
    held.push(request);
    return gate.promise;
  };
  const rule = proxy.inject({ fault: { type: "hook", run: hold } });
  const isAnswered = (request: LoggedRequest) => request.end !== undefined || (isWatch(request) && request.status);

  let running = true;
  const ended = run().finally(() => running = false);
  ended.catch(() => {});
  while (running) {
    const [size, answered] = [held.length, (rounds.at(-1) ?? []).every(isAnswered)];
    await sleep(SILENCE);
    if (size === 0 || size !== held.length || !answered) continue;
    rounds.push(held);
    gate.resolve();
    [held, gate] = [[], Promise.withResolvers<void>()];
  }
  rule.remove();
  gate.resolve();
  await ended;
  return rounds;
}
