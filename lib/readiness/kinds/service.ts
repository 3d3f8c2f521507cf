import { mapsField, textField } from "../../resource/fields.ts";
import type { Resource } from "../../resource/resource.ts";
import type { Readiness } from "../readiness.ts";
import { READY, waiting } from "../status.ts";

export function serviceReadiness(service: Resource): Readiness {
  const type = textField(service, "spec", "type");
  if (type === "ExternalName") return READY;
  if (!textField(service, "spec", "clusterIP")) return waiting("ClusterIP is empty");
  const unassigned = type === "LoadBalancer" && mapsField(service, "status", "loadBalancer", "ingress").length === 0;
  return unassigned ? waiting("Load balancer ingress is empty") : READY;
}
