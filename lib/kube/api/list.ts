import { textField } from "../../resource/fields.ts";
import { groupOf, type Resource } from "../../resource/resource.ts";
import type { Listing, ListOptions, ResourceType } from "../cluster.ts";
import { isApiError } from "../errors.ts";
import { asResource, withAccept } from "./objects.ts";
import { collectionPath, query } from "./paths.ts";
import type { Requester } from "../transport/requester.ts";
import { isStatus, notKubernetes, OddAnswerError } from "../transport/status.ts";

const PAGE_SIZE = 2000;
const MAX_RESTARTS = 5;
const SLOW_LIST = 5000;

export type Warner = { warn: (text: string) => void };

/** The server answered a list with a Status that reports no failure. */
export class StatusForListError extends OddAnswerError {}

/** Pages shrink fast when the link cannot carry them, and grow back slowly. */
class PageSize {
  #size: number;
  #successes = 0;

  constructor(size: number) {
    this.#size = size;
  }

  get limit(): number | undefined {
    return this.#size === Infinity ? undefined : this.#size;
  }

  cut(): void {
    this.#size = Math.ceil(Math.min(this.#size, PAGE_SIZE) / 4);
    this.#successes = 0;
  }

  succeeded(): void {
    if (++this.#successes % 4 === 0) this.#size = Math.min(PAGE_SIZE, this.#size * 2);
  }
}

export async function list(requester: Requester, type: ResourceType, options: ListOptions & Warner): Promise<Listing> {
  const slow = setTimeout(() => {
    const name = [type.plural, groupOf(type.apiVersion)].filter(Boolean).join(".");
    options.warn(`Listing ${name} (kind ${type.kind}) is taking more than ${SLOW_LIST / 1000}s`);
  }, SLOW_LIST);
  try {
    for (let restarts = 0;; restarts++) {
      // When page tokens expire twice, the list is asked for in one piece, which needs none.
      const size = new PageSize(options.limit || (restarts < 2 ? PAGE_SIZE : Infinity));
      try {
        return await readPages(requester, type, { ...options, size });
      } catch (error) {
        // After a 410 the list starts again. Continuing would mix two states, and no watch can start from such a list.
        if (!isApiError(error, 410) || restarts === MAX_RESTARTS) throw error;
      }
    }
  } finally {
    clearTimeout(slow);
  }
}

async function readPages(
  requester: Requester,
  type: ResourceType,
  options: ListOptions & { size: PageSize },
): Promise<Listing> {
  const { labelSelector, fieldSelector, metadataOnly, limit, size } = options;
  const path = collectionPath(type, options.namespace);
  const items: Resource[] = [];
  let token: string | undefined;
  for (;;) {
    const page = await withAccept(metadataOnly && "PartialObjectMetadataList", (accept) =>
      requester.json({
        intent: options.optional ? "optional" : "read",
        path: () => path + query({ labelSelector, fieldSelector, limit: size.limit, continue: token }),
        lane: "list",
        accept,
        large: true,
        signal: options.signal,
        onCut: () => size.cut(),
      }));
    if (isStatus(page) && page.status !== "Failure" && !token) {
      throw new StatusForListError(`Expected a list of ${type.plural}, but the server sent a Status`);
    }
    const found = page.items ?? [];
    const isList = "items" in page || textField(page, "kind")?.endsWith("List");
    if (!isList || isStatus(page) || !Array.isArray(found)) throw notKubernetes(`it sent no list of ${type.plural}`);
    for (const item of found) items.push(asResource(type, item, { metadataOnly }));
    if (found.some((item) => !textField(item, "metadata", "name"))) {
      throw notKubernetes(`it sent a ${type.kind} without a name`);
    }
    const next = textField(page, "metadata", "continue");
    if (next && next === token) throw notKubernetes(`it sent the same page of ${type.plural} again`);
    token = next;
    if (!token || (limit && items.length >= limit)) {
      return { items, resourceVersion: textField(page, "metadata", "resourceVersion") ?? "", more: Boolean(token) };
    }
    if (!limit) size.succeeded();
  }
}
