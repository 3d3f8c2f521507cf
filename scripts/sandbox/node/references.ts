/** The Secrets and ConfigMaps without which a pod cannot start. */
import type { Container, Reference, Volume } from "./pod.ts";

export type Need = Reference & { kind: "Secret" | "ConfigMap" };

function required(secret: Reference | undefined, configMap: Reference | undefined): Need[] {
  const needs: Need[] = [];
  if (secret) needs.push({ ...secret, kind: "Secret" });
  if (configMap) needs.push({ ...configMap, kind: "ConfigMap" });
  return needs.filter(({ optional }) => !optional);
}

export function volumeNeeds({ name, secret, configMap, projected }: Volume): Need[] {
  // Admission adds this volume to every pod, and its ConfigMap may lag a moment behind a new namespace.
  if (name.startsWith("kube-api-access-")) return [];
  return [
    ...required(secret && { name: secret.secretName, optional: secret.optional }, configMap),
    ...(projected?.sources ?? []).flatMap((source) => required(source.secret, source.configMap)),
  ];
}

export function environmentNeeds({ env = [], envFrom = [] }: Container): Need[] {
  return [
    ...envFrom.flatMap(({ secretRef, configMapRef }) => required(secretRef, configMapRef)),
    ...env.flatMap(({ valueFrom }) => required(valueFrom?.secretKeyRef, valueFrom?.configMapKeyRef)),
  ];
}
