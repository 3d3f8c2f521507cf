import { setTimeout as sleep } from "node:timers/promises";
import type { AdminApi, Answer } from "../admin_api.ts";
import type { Metadata } from "./pod.ts";

const RETRY_DELAY = 250;

export type Observer<Item> = { changed(item: Item): void; deleted?(metadata: Metadata): void };

/** The node's view of the API server, which rides out restarts and overload. */
export class NodeApi {
  readonly #api: AdminApi;

  constructor(api: AdminApi) {
    this.#api = api;
  }

  /** Repeats the request until the server accepts or refuses it. */
  async send(method: string, path: string, body?: unknown): Promise<Answer> {
    for (;; await sleep(RETRY_DELAY)) {
      const answer = await this.#api.request(method, `/api/v1/${path}`, { body }).catch(() => undefined);
      if (answer && answer.status < 500 && answer.status !== 429) return answer;
    }
  }

  /** Reports every object of a core resource and then each change to one, for ever. */
  async observe<Item extends { metadata: Metadata }>(
    resource: string,
    observer: Observer<Item>,
    { metadataOnly = false } = {},
  ): Promise<never> {
    const accept = (kind: string) => metadataOnly ? `application/json;as=${kind};g=meta.k8s.io;v=v1` : undefined;
    const known = new Map<string, Metadata>();
    const changed = (item: Item) => {
      const { name, namespace, uid, resourceVersion } = item.metadata;
      known.set(uid, { name, namespace, uid, resourceVersion });
      observer.changed(item);
    };
    const deleted = (metadata: Metadata) => {
      known.delete(metadata.uid);
      observer.deleted?.(metadata);
    };

    for (;; await sleep(RETRY_DELAY)) {
      try {
        const path = `/api/v1/${resource}`;
        const list = await this.#api.request("GET", path, { accept: accept("PartialObjectMetadataList") });
        if (list.status !== 200) continue;
        const items: Item[] = list.body.items ?? [];
        const listed = new Set(items.map(({ metadata }) => metadata.uid));
        [...known.values()].filter(({ uid }) => !listed.has(uid)).forEach(deleted);
        items.forEach(changed);

        const watch = `${path}?watch=1&resourceVersion=${list.body.metadata.resourceVersion}`;
        const stream = await this.#api.open("GET", watch, { accept: accept("PartialObjectMetadata") });
        let partial = "";
        for await (const chunk of stream.setEncoding("utf8")) {
          const lines = (partial + chunk).split("\n");
          partial = lines.pop()!;
          for (const { type, object } of lines.map((line) => JSON.parse(line))) {
            if (type === "DELETED") deleted(object.metadata);
            else if (type === "ADDED" || type === "MODIFIED") changed(object);
          }
        }
      } catch (error) {
        console.error(`Watching ${resource} again after: ${error}`);
      }
    }
  }
}
