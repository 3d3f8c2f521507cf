import type { Service } from "../../resource/api_types.ts";
import type { Readiness } from "../readiness.ts";
import { READY, waiting } from "../status.ts";

export function serviceReadiness({ spec, status }: Service): Readiness {
  if (spec?.type === "ExternalName") return READY;
  if (!spec?.clusterIP) return waiting("ClusterIP is empty");
  const unassigned = spec.type === "LoadBalancer" && !status?.loadBalancer?.ingress?.length;
  return unassigned ? waiting("Load balancer ingress is empty") : READY;
}
