import { ANNOTATION, DEPLOYMENT_REVISION } from "../../resource/names.ts";
import type { Path } from "../../resource/path.ts";
import type { Matcher, RebaseRule } from "../config.ts";
import {
  annotated,
  DEPLOYMENTS,
  EACH,
  EVERYTHING,
  except,
  kinds,
  NAMESPACES,
  PODS,
  RBAC_VERSIONS,
  SECRETS,
  SERVICE_ACCOUNTS,
  SERVICES,
  versions,
} from "./kinds.ts";

function annotations(...keys: string[]): Path[] {
  return keys.map((key) => ["metadata", "annotations", key]);
}

function manifestElseLive(resourceMatchers: Matcher[], paths: Path[]): RebaseRule {
  return { resourceMatchers, paths, type: "copy", sources: ["new", "existing"] };
}

const LABELS_AND_ANNOTATIONS = [["metadata", "labels"], ["metadata", "annotations"]];
const STABLE_AND_BETA = ["v1", "v1beta1"];

const WEBHOOK_CONFIGURATIONS = kinds(
  ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"],
  versions("admissionregistration.k8s.io", STABLE_AND_BETA),
);

const GENERATED_PULL_SECRETS = except(
  [{ andMatcher: { matchers: [...SECRETS, annotated("secretgen.carvel.dev/image-pull-secret")] } }],
  [annotated(ANNOTATION.disableSecretgenRebase)],
);

const AGGREGATED_ROLES = except(kinds(["ClusterRole"], RBAC_VERSIONS), [
  { emptyFieldMatcher: { path: ["aggregationRule"] } },
]);

/** These feed the stored hash, so any change to them makes Carvel kapp see drift in what we deployed. */
export const REBASE_RULES: RebaseRule[] = [
  { resourceMatchers: EVERYTHING, paths: [["metadata"]], type: "copy", sources: ["existing"] },
  { resourceMatchers: EVERYTHING, paths: LABELS_AND_ANNOTATIONS, type: "remove" },
  { resourceMatchers: EVERYTHING, paths: LABELS_AND_ANNOTATIONS, type: "copy", sources: ["new"] },
  manifestElseLive(SERVICES, [["spec", "clusterIP"], ["spec", "healthCheckNodePort"]]),
  manifestElseLive(NAMESPACES, [
    ["spec", "finalizers"],
    ...annotations(
      "openshift.io/sa.scc.mcs",
      "openshift.io/sa.scc.supplemental-groups",
      "openshift.io/sa.scc.uid-range",
    ),
  ]),
  manifestElseLive(kinds(["PersistentVolumeClaim"]), [
    ...annotations(
      "pv.kubernetes.io/bind-completed",
      "pv.kubernetes.io/bound-by-controller",
      "pv.kubernetes.io/migrated-to",
      "volume.beta.kubernetes.io/storage-provisioner",
    ),
    ["spec", "storageClassName"],
    ["spec", "volumeMode"],
    ["spec", "volumeName"],
  ]),
  manifestElseLive(DEPLOYMENTS, annotations(DEPLOYMENT_REVISION)),
  manifestElseLive(WEBHOOK_CONFIGURATIONS, [["webhooks", EACH, "clientConfig", "caBundle"]]),
  manifestElseLive(kinds(["APIService"], versions("apiregistration.k8s.io", STABLE_AND_BETA)), [["spec", "caBundle"]]),
  manifestElseLive(kinds(["CustomResourceDefinition"], ["apiextensions.k8s.io/v1beta1"]), [
    ["spec", "conversion", "webhookClientConfig", "caBundle"],
  ]),
  manifestElseLive(kinds(["CustomResourceDefinition"], ["apiextensions.k8s.io/v1"]), [
    ["spec", "conversion", "webhook", "clientConfig", "caBundle"],
  ]),
  manifestElseLive(PODS, [["spec", "nodeName"]]),
  { resourceMatchers: SERVICE_ACCOUNTS, type: "generatedNames", key: "imagePullSecrets", infixes: ["-dockercfg-"] },
  { resourceMatchers: SERVICE_ACCOUNTS, type: "generatedNames", key: "secrets", infixes: ["-token-", "-dockercfg-"] },
  {
    resourceMatchers: GENERATED_PULL_SECRETS,
    paths: [["data", ".dockerconfigjson"], ...annotations("secretgen.carvel.dev/status")],
    type: "copy",
    sources: ["existing", "new"],
  },
  { resourceMatchers: AGGREGATED_ROLES, paths: [["rules"]], type: "copy", sources: ["existing"] },
];
