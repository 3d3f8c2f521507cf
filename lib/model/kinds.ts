// `group/Kind` names that planning and applying treat specially.
export const KIND = {
  namespace: "/Namespace",
  crd: "apiextensions.k8s.io/CustomResourceDefinition",
  clusterRole: "rbac.authorization.k8s.io/ClusterRole",
  service: "/Service",
  endpoints: "/Endpoints",
  secret: "/Secret",
  pod: "/Pod",
  claim: "/PersistentVolumeClaim",
  volume: "/PersistentVolume",
  job: "batch/Job",
  cronJob: "batch/CronJob",
  deployment: "apps/Deployment",
  replicaSet: "apps/ReplicaSet",
  statefulSet: "apps/StatefulSet",
  daemonSet: "apps/DaemonSet",
} as const;
