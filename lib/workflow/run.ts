// The state of one workflow run. All its events and errors pass through here, to have secret values masked.
import { KappError } from "../base/errors.ts";
import type { Manifest } from "../resource/manifest.ts";
import { BUILT_IN_CONFIG } from "../rules/built_in.ts";
import type { Config } from "../rules/config.ts";
import { Masker } from "../masking/masker.ts";
import type { Cause, Readiness } from "../readiness/readiness.ts";
import type { AppRef, DeployEvent, Emit } from "../model/events.ts";
import type { Cluster } from "../kube/cluster.ts";
import { ApiError } from "../kube/errors.ts";
import type { ViewOptions } from "./types.ts";

export type RunSetup = {
  /** The app that events are about, unless they name another. */
  app?: AppRef;
  onEvent?: Emit;
  signal?: AbortSignal;
  view?: ViewOptions;
};

type Secrets = { rules: Config["diffMaskRules"]; manifests: readonly Manifest[] };

const NO_SECRETS: Secrets = { rules: [], manifests: [] };

export class Run {
  masker = new Masker(BUILT_IN_CONFIG);
  /** This run's own view of the connection, so that what it caches, such as discovery, never reaches a later run. */
  readonly cluster: Cluster;
  readonly signal: AbortSignal;
  readonly view: ViewOptions;
  readonly #onEvent?: Emit;
  readonly #warned = new Set<string>();
  #secrets: Secrets = NO_SECRETS;
  #inheritedSecrets: Secrets = NO_SECRETS;

  constructor(connection: Cluster, { app, onEvent, signal, view = {} }: RunSetup) {
    this.cluster = connection.fresh();
    this.#onEvent = onEvent && ((event) => onEvent({ app, cluster: connection.server, ...event }));
    this.signal = signal ?? new AbortController().signal;
    this.view = view;
  }

  /** Starts masking by a Config's rules, with the secrets of some manifests. */
  learn(config: Config, manifests: readonly Manifest[]): void {
    const inherited = this.#inheritedSecrets;
    const rules = [...new Set([...config.diffMaskRules, ...inherited.rules])];
    this.#secrets = { rules, manifests: [...inherited.manifests, ...manifests] };
    this.masker = maskerFor({ ...config, diffMaskRules: rules }, this.#secrets.manifests);
  }

  /** A run within this one, such as an automatic rollback. It reads the cluster afresh, and hides all that this one does. */
  nested(connection: Cluster, app: AppRef): Run {
    const inner = new Run(connection, { app, onEvent: this.emit, signal: this.signal, view: this.view });
    inner.#inheritedSecrets = this.#secrets;
    return inner;
  }

  readonly emit: Emit = (event) => {
    if (event.type === "warning" || event.type === "server-warning") {
      if (this.#warned.has(event.text)) return;
      this.#warned.add(event.text);
    }
    this.#onEvent?.(this.#masked(event));
  };

  /** For events about one of the run's several apps. */
  emitterFor({ server }: Cluster, app: AppRef): Emit {
    return (event) => this.emit({ app, cluster: server, ...event });
  }

  readonly warn = (text: string): void => this.emit({ type: "warning", text });

  text(text: string): string {
    return this.view.mask === false || text === "" ? text : this.masker.text(text);
  }

  readiness(readiness: Readiness): Readiness {
    return readiness.reason ? { ...readiness, reason: this.text(readiness.reason) } : readiness;
  }

  causes(causes: readonly Cause[]): Cause[] {
    return causes.map(({ logs, ...cause }) => ({
      ...cause,
      message: this.text(cause.message),
      ...(logs && { logs: logs.map((line) => this.text(line)) }),
    }));
  }

  /** Runs a workflow, masking the error that it throws. */
  async guard<T>(workflow: () => Promise<T>): Promise<T> {
    try {
      return await workflow();
    } catch (error) {
      this.maskError(error);
      throw error;
    }
  }

  /** Hides secret values in an error and its causes, in place. */
  maskError(thrown: unknown): void {
    for (let error = thrown; error instanceof Error; error = error.cause) {
      for (const key of ["message", "stack"] as const) {
        const value = this.text(error[key] ?? "");
        if (value !== (error[key] ?? "")) {
          Object.defineProperty(error, key, { value, configurable: true, writable: true });
        }
      }
      if (error instanceof KappError && error.hint) error.hint = this.text(error.hint);
      if (error instanceof ApiError) error.causes.forEach((cause) => cause.message = this.text(cause.message));
    }
  }

  #masked(event: DeployEvent): DeployEvent {
    if ("text" in event) return { ...event, text: this.text(event.text) };
    if (event.type === "applied" && event.retry) return { ...event, retry: this.text(event.retry) };
    if (event.type !== "observed") return event;
    const children = event.children.map(({ ref, readiness }) => ({ ref, readiness: this.readiness(readiness) }));
    return { ...event, readiness: this.readiness(event.readiness), children, causes: this.causes(event.causes) };
  }
}

export function maskerFor(config: Config, manifests: readonly Manifest[]): Masker {
  const masker = new Masker(config);
  for (const { resource, decrypted } of manifests) {
    masker.learn(resource);
    if (decrypted) masker.learnValues(decrypted);
  }
  return masker;
}
