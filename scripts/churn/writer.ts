import { inParallel, type KubeObject, objectPath } from "../harness/objects.ts";
import type { AdminApi } from "../sandbox/admin_api.ts";

const HEARTBEAT = "churn.example.com/heartbeat";

const CONCURRENCY = 8;

export type Writer = AsyncDisposable & {
  /** How many writes the server has taken so far. */
  readonly writes: number;
};

/**
 * Keeps rewriting an annotation of every object, and the status of those that have one, as fast as the server allows.
 * Objects that are absent are skipped. Disposing of it stops it, and throws if the server refused a write.
 */
export function startWriter(
  api: AdminApi,
  { objects, namespace, manager }: { objects: KubeObject[]; namespace: string; manager: string },
): Writer {
  let [writes, stopped] = [0, false];

  function* forever(): Generator<KubeObject> {
    for (let turn = 0; !stopped; turn++) yield objects[turn % objects.length];
  }

  async function patch(path: string, body: object): Promise<void> {
    const answer = await api.request("PATCH", `${path}?fieldManager=${encodeURIComponent(manager)}`, { body });
    if (answer.status === 200) writes++;
    else if (![404, 409].includes(answer.status)) throw new Error(`PATCH ${path}: ${answer.body.message}`);
  }

  /**
   * The Deployment controller's writes fail if the object has changed since its cache saw it. A writer that never gave it
   * a turn would stop every rollout on a busy machine, whatever tool deployed it.
   */
  async function awaitsController(path: string): Promise<boolean> {
    const { status, body } = await api.request("GET", path);
    return status !== 200 || body.status.observedGeneration !== body.metadata.generation;
  }

  const ended = inParallel(forever(), {
    limit: Math.min(CONCURRENCY, Math.ceil(objects.length / 10)),
    async each(object) {
      const [path, beat] = [objectPath(object, namespace), String(writes)];
      if (object.kind === "Deployment" && await awaitsController(path)) return;
      await patch(path, { metadata: { annotations: { [HEARTBEAT]: beat } } });
      const status = statusFor(object.kind, beat);
      if (status) await patch(`${path}/status`, { status });
    },
  });
  ended.catch(() => {});
  return {
    get writes() {
      return writes;
    },
    [Symbol.asyncDispose]() {
      stopped = true;
      return ended;
    },
  };
}

/** A status that changes with each beat, and says nothing about readiness. */
function statusFor(kind: string, beat: string): object | undefined {
  if (kind === "Ingress") return { loadBalancer: { ingress: [{ hostname: `beat-${beat}.example.com` }] } };
  if (kind !== "Service" && kind !== "PodDisruptionBudget" && kind !== "Deployment") return undefined;
  const lastTransitionTime = new Date().toISOString().replace(/\.\d+/, "");
  return { conditions: [{ type: "Heartbeat", status: "True", reason: "Beat", message: beat, lastTransitionTime }] };
}
