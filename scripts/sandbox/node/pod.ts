/** The parts of a Pod that the simulated node reads. */

export type Metadata = {
  name: string;
  namespace: string;
  uid: string;
  resourceVersion: string;
  labels?: Record<string, string>;
  deletionTimestamp?: string;
  ownerReferences?: { kind: string; name: string; controller?: boolean }[];
};

export type Reference = { name: string; key?: string; optional?: boolean };

export type Container = {
  name: string;
  image: string;
  command?: string[];
  args?: string[];
  restartPolicy?: string;
  ports?: { hostPort?: number; protocol?: string }[];
  env?: { valueFrom?: { secretKeyRef?: Reference; configMapKeyRef?: Reference } }[];
  envFrom?: { secretRef?: Reference; configMapRef?: Reference }[];
  resources?: { requests?: { cpu?: string } };
  readinessProbe?: { httpGet?: { path?: string }; exec?: { command?: string[] } };
};

export type Volume = {
  name: string;
  secret?: { secretName: string; optional?: boolean };
  configMap?: Reference;
  projected?: { sources?: { secret?: Reference; configMap?: Reference }[] };
  persistentVolumeClaim?: { claimName: string };
};

export type ContainerState = {
  waiting?: { reason: string; message?: string };
  running?: { startedAt: string };
  terminated?: { exitCode: number; reason: string; startedAt: string; finishedAt: string };
};

export type ContainerStatus = { name: string; state: ContainerState; lastState?: ContainerState };

export type Pod = {
  metadata: Metadata;
  spec: {
    containers: Container[];
    initContainers?: Container[];
    volumes?: Volume[];
    restartPolicy: string;
    nodeName?: string;
    nodeSelector?: Record<string, string>;
  };
  status: { phase?: string; containerStatuses?: ContainerStatus[]; initContainerStatuses?: ContainerStatus[] };
};

/** A Warning event about a pod, or about one of its containers. */
export type Warning = { reason: string; message: string; container?: string };

export function allContainers({ spec }: Pod): Container[] {
  return [...spec.initContainers ?? [], ...spec.containers];
}

/** The time as Kubernetes writes it, in whole seconds. */
export function timestamp(): string {
  return new Date().toISOString().replace(/\.\d+/, "");
}
