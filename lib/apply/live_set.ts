import { cached } from "../base/collections.ts";
import { keyOf, type Resource } from "../resource/resource.ts";
import type { Cluster, ResourceType, WatchEvent, WatchOptions } from "../kube/cluster.ts";
import { isApiError } from "../kube/errors.ts";

/** Beyond this many namespaces, one watch across the cluster is tried first. */
const MOST_SEPARATE_WATCHES = 3;

export type LiveSetOptions = Omit<WatchOptions, "namespace"> & {
  type: ResourceType;
  /** Absent means all. */
  namespaces?: readonly string[];
  /** Indexes objects by a second key, which `group` looks up. */
  groupBy?: (object: Resource) => string | undefined;
  /** Told of each object that came, changed or went. */
  onChange: (object: Resource) => void;
  /** Told when anything may have changed: after a list, or when watching has failed for good. */
  onReset: () => void;
};

/** The current objects of one kind, kept up to date by a watch. */
export class LiveSet {
  /** Resolves once changes from now on are sure to be seen, or watching has failed. */
  readonly started: Promise<void>;
  /** The error that ended watching, if any. */
  failure?: unknown;
  readonly #objects = new Map<string, Resource>();
  readonly #departed = new Map<string, Resource>();
  readonly #groups = new Map<string, Map<string, Resource>>();
  readonly #listedAt = new Map<string, string>();

  constructor(readonly cluster: Cluster, readonly options: LiveSetOptions) {
    const { namespaces, type } = options;
    const separately = (): Promise<unknown> =>
      Promise.all(
        namespaces!.map((namespace) => this.#follow(namespace, (error) => Promise.resolve(this.#fail(error)))),
      );
    const separate = type.namespaced && namespaces && namespaces.length <= MOST_SEPARATE_WATCHES;
    const started = separate ? separately() : this.#follow("", (error) => {
      if (type.namespaced && namespaces && isApiError(error, 403)) return separately();
      return Promise.resolve(this.#fail(error));
    });
    this.started = started.then(() => {});
  }

  get(key: string): Resource | undefined {
    return this.#objects.get(key);
  }

  /** The last state of an object that the watch reported as deleted. */
  departed(uid: string): Resource | undefined {
    return this.#departed.get(uid);
  }

  all(): Resource[] {
    return [...this.#objects.values()];
  }

  group(name: string | undefined): Resource[] {
    return [...this.#groups.get(name ?? "")?.values() ?? []];
  }

  /** The `resourceVersion` of the last list that covered a namespace, if there was one. */
  listedAt(namespace: string): string | undefined {
    return this.#listedAt.get(namespace) ?? this.#listedAt.get("");
  }

  /** Resolves when this watch has started, or when `recover` has dealt with its failure. */
  #follow(namespace: string, recover: (error: unknown) => Promise<unknown>): Promise<unknown> {
    return new Promise((started) => {
      const run = async (): Promise<void> => {
        if (this.options.from) started(undefined);
        for await (const event of this.cluster.watch(this.options.type, { ...this.options, namespace })) {
          this.#take(event, namespace);
          started(undefined);
        }
      };
      run().catch(recover).then(started);
    });
  }

  #fail(error: unknown): void {
    this.failure = error;
    this.options.onReset();
  }

  #take(event: WatchEvent, namespace: string): void {
    if (event.type === "snapshot") {
      for (const object of this.all()) if (!namespace || object.metadata.namespace === namespace) this.#drop(object);
      for (const object of event.items) this.#put(object);
      this.#listedAt.set(namespace, event.resourceVersion);
      return this.options.onReset();
    }
    this.#drop(event.object);
    if (event.type === "changed") this.#put(event.object);
    else this.#departed.set(event.object.metadata.uid!, event.object);
    this.options.onChange(event.object);
  }

  #put(object: Resource): void {
    const key = keyOf(object);
    this.#objects.set(key, object);
    this.#departed.delete(object.metadata.uid!);
    const group = this.options.groupBy?.(object);
    if (group) cached(this.#groups, group, () => new Map()).set(key, object);
  }

  #drop(object: Resource): void {
    const key = keyOf(object);
    const held = this.#objects.get(key);
    this.#objects.delete(key);
    if (held) this.#groups.get(this.options.groupBy?.(held) ?? "")?.delete(key);
  }
}

/** Whether one `resourceVersion` is known to be older than another. Only etcd's numbers can be compared. */
export function isOlder(a: string | undefined, b: string | undefined): boolean {
  return /^\d+$/.test(a ?? "") && /^\d+$/.test(b ?? "") && BigInt(a!) < BigInt(b!);
}
