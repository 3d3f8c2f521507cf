// Facts about Kubernetes' schemas: which maps hold independent entries, and which fields exclude each other.
import { getKey, type JsonObject } from "../base/json.ts";

const LOOSE_MAPS = new Set([
  "metadata",
  "labels",
  "annotations",
  "data",
  "binaryData",
  "resources",
  "limits",
  "requests",
]);

/** Whether the map under this key is a collection of independent entries, any subset of which is valid. */
export function isLooseMap(key: string): boolean {
  return LOOSE_MAPS.has(key);
}

const HANDLERS = ["exec", "httpGet", "tcpSocket", "grpc", "sleep"];

/** Mutually exclusive fields, by the key of the map that holds them, or of the list that the map is in. */
const ALTERNATIVES = new Map([
  ["env", ["value", "valueFrom"]],
  ["valueFrom", ["configMapKeyRef", "secretKeyRef", "fieldRef", "resourceFieldRef", "fileKeyRef"]],
  ["clientConfig", ["url", "service"]],
  ["spec", ["minAvailable", "maxUnavailable"]],
  ...["livenessProbe", "readinessProbe", "startupProbe", "postStart", "preStop"]
    .map((key): [string, string[]] => [key, HANDLERS]),
]);

/** Whether the server would refuse `key` beside what the map already has. `under` is the key of the map or its list. */
export function isRuledOut(key: string, { map, under }: { map: JsonObject; under: string }): boolean {
  const has = (name: string) => (getKey(map, name) ?? null) !== null;
  if (key === "rollingUpdate") return map.type === "Recreate" || map.type === "OnDelete";
  // A volume is a name and one source.
  if (under === "volumes") return Object.keys(map).some((name) => name !== "name" && has(name));
  const alternatives = ALTERNATIVES.get(under);
  return alternatives !== undefined && alternatives.includes(key) && alternatives.some(has);
}
