import { pause } from "../../base/concurrency.ts";
import { field, textField } from "../../resource/fields.ts";
import type { ResourceType, WatchEvent, WatchOptions } from "../cluster.ts";
import { isApiError } from "../errors.ts";
import { linesOf } from "./lines.ts";
import { list, type Warner } from "./list.ts";
import { asResource, withAccept } from "./objects.ts";
import { collectionPath, query } from "./paths.ts";
import type { Requester } from "../transport/requester.ts";
import { backoff } from "../transport/retry_policy.ts";
import { jsonOrNothing } from "../transport/status.ts";
import { WireError } from "../transport/wire.ts";

const POLL_INTERVAL = 1000;
/** The server is asked to end each watch this soon, so that a longer silence can only be a stall. */
const WATCH_SECONDS = 25;
const WATCH_PATIENCE = (WATCH_SECONDS + 5) * 1000;
/** A watch that ends sooner than this without any news is paused before it is resumed. */
const HEALTHY_SPAN = 1000;

/** Where a watch has got to. Without a `version`, the next step is a list. */
type Cursor = { version?: string; polling: boolean };

export async function* watch(
  requester: Requester,
  type: ResourceType,
  options: WatchOptions & Warner,
): AsyncGenerator<WatchEvent> {
  const signals = [options.signal, requester.lifetime];
  const cursor: Cursor = { version: options.from, polling: !type.verbs.includes("watch") };
  let fruitless = 0;
  try {
    for (;;) {
      if (!cursor.version || cursor.polling) {
        const { items, resourceVersion } = await list(requester, type, options);
        cursor.version = resourceVersion;
        yield { type: "snapshot", items, resourceVersion };
        // Some aggregated servers give no version to watch from.
        if (cursor.polling || !resourceVersion) {
          await pause(options.pollInterval ?? POLL_INTERVAL, ...signals);
          continue;
        }
      }
      const [from, began] = [cursor.version, performance.now()];
      yield* follow(requester, type, { ...options, cursor });
      const healthy = cursor.version && (cursor.version !== from || performance.now() - began > HEALTHY_SPAN);
      fruitless = healthy ? 0 : fruitless + 1;
      if (fruitless > 1) await pause(backoff(fruitless - 1), ...signals);
    }
  } catch (error) {
    if (!signals.some((signal) => signal?.aborted)) throw error;
  }
}

/** Follows one watch request to its end, moving the cursor. */
async function* follow(
  requester: Requester,
  type: ResourceType,
  options: WatchOptions & { cursor: Cursor },
): AsyncGenerator<WatchEvent> {
  const { cursor, labelSelector, fieldSelector, metadataOnly, signal } = options;
  const path = collectionPath(type, options.namespace) + query({
    watch: true,
    resourceVersion: cursor.version,
    allowWatchBookmarks: true,
    timeoutSeconds: WATCH_SECONDS,
    labelSelector,
    fieldSelector,
  });
  try {
    const chunks = await withAccept(metadataOnly && "PartialObjectMetadata", (accept) => {
      const call = { intent: "read", path, lane: "watch", accept, resumable: true, signal } as const;
      return requester.stream(call, { patience: WATCH_PATIENCE });
    });
    for await (const lines of linesOf(chunks)) {
      for (const line of lines.filter(Boolean)) {
        signal?.throwIfAborted();
        const event = jsonOrNothing(line);
        const sort = textField(event, "type");
        // After an expired version, any other error, or a line that makes no sense, only a list can tell the state.
        if (!sort || sort === "ERROR") return void (cursor.version = undefined);
        const object = asResource(type, field(event, "object"), { metadataOnly });
        cursor.version = object.metadata.resourceVersion;
        if (sort !== "BOOKMARK") yield { type: sort === "DELETED" ? "deleted" : "changed", object };
      }
    }
  } catch (error) {
    if (isApiError(error, 410)) cursor.version = undefined;
    else if (isApiError(error, 403) || isApiError(error, 405)) cursor.polling = true;
    else if (!(error instanceof WireError)) throw error;
  }
}
