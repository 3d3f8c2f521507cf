import type { LogOptions, ObjectName } from "../cluster.ts";
import { ConnectionError } from "../errors.ts";
import { POD } from "../known_types.ts";
import { linesOf } from "./lines.ts";
import { objectPath, query } from "./paths.ts";
import type { Requester } from "../transport/requester.ts";
import { WireError } from "../transport/wire.ts";

/**
 * A log that is not followed is read whole, and so is retried after a cut. A followed one cannot be resumed at the
 * exact line, so a cut throws `ConnectionError`. An abort ends either without an error.
 */
export async function* logs(requester: Requester, pod: ObjectName, options: LogOptions): AsyncGenerator<string> {
  const { container, follow, tailLines = -1, previous, sinceTime, signal } = options;
  const parameters = { container, follow, previous, sinceTime, tailLines: tailLines < 0 ? undefined : tailLines };
  // A 5xx here is about the node, which may be gone for good.
  const call = {
    intent: "optional",
    path: `${objectPath(POD, pod)}/log${query(parameters)}`,
    lane: "log",
    accept: "application/json, */*",
    signal,
  } as const;
  try {
    if (follow) {
      for await (const lines of linesOf(await requester.stream(call))) yield* lines;
    } else {
      const text = await requester.text(call);
      if (text) yield* text.replace(/\n$/, "").split("\n");
    }
  } catch (error) {
    if (signal?.aborted || requester.lifetime.aborted) return;
    throw error instanceof WireError
      ? new ConnectionError(`Following the log of ${pod.name}: ${error.message}`)
      : error;
  }
}
