import assert from "node:assert/strict";
import { orderChanges } from "../../../lib/ordering/order.ts";
import { finalRefusalCheck } from "../../../lib/review/refusals.ts";
import { mergeConfigs } from "../../../lib/rules/parse_config.ts";
import { configMap, deployment, manifest, namespace } from "../../support/manifests.ts";
import { change } from "../ordering/changes.ts";

const create = (type, name, home = "shop") => change("create", manifest(type, name, { meta: { namespace: home } }));
const before = (op) =>
  change(
    op,
    configMap("first", { marks: { "change-rule": `${op === "delete" ? op : "upsert"} before upserting web` } }),
  );

const FIELD = { message: 'unknown field "spec.replica"', namesField: true };
const LIMIT = {
  message: "resources.requests: Invalid value: must be less than or equal to cpu limit",
  namesField: true,
};
const PORT = { message: "spec.ports[0].nodePort: provided port is already allocated", namesField: true };
const RIGHTS = { message: 'User "ci" cannot create resource "deployments"' };
const QUOTA = { message: "exceeded quota: pods, requested: pods=1" };
const WEBHOOK = { message: 'admission webhook "policy.example" denied the request' };
const ACCOUNT = { message: 'error looking up service account shop/robot: serviceaccount "robot" not found' };
const PRIORITY = { message: "no PriorityClass with name urgent was found" };

/** Each row gives a refusal of a Deployment, another change in the plan, and whether the refusal is final. */
const cases = [
  ["a bad field, whatever comes first", FIELD, before("create"), true],
  [
    "a bad field, even in a changing Namespace",
    FIELD,
    change("update", namespace("shop", { meta: { namespace: "" } })),
    true,
  ],
  ["a limit, if the LimitRange changes", LIMIT, create("v1 LimitRange", "l"), false],
  ["a limit, if only another namespace's does", LIMIT, create("v1 LimitRange", "l", "other"), true],
  ["a port that an early prune may free", PORT, before("delete"), false],
  ["a port that only a late prune could free", PORT, change("delete", configMap("late")), true],
  ["a missing right", RIGHTS, create("v1 ConfigMap", "a"), true],
  ["a missing right, if RBAC changes", RIGHTS, create("rbac.authorization.k8s.io/v1 RoleBinding", "b"), false],
  ["a quota", QUOTA, change("delete", configMap("late")), true],
  ["a quota that changes", QUOTA, create("v1 ResourceQuota", "q"), false],
  ["a webhook's refusal", WEBHOOK, create("v1 ConfigMap", "a"), true],
  [
    "a webhook's refusal, if admission changes",
    WEBHOOK,
    create("admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration", "w", ""),
    false,
  ],
  ["a webhook's refusal, if the Namespace changes", WEBHOOK, create("v1 Namespace", "shop", ""), false],
  ["a webhook's refusal, if a user's rule puts something first", WEBHOOK, before("create"), false],
  ["a missing ServiceAccount that the plan creates", ACCOUNT, create("v1 ServiceAccount", "robot"), false],
  ["a missing ServiceAccount, if the plan creates another", ACCOUNT, create("v1 ServiceAccount", "robo"), true],
  [
    "a missing PriorityClass that the plan creates",
    PRIORITY,
    create("scheduling.k8s.io/v1 PriorityClass", "urgent", ""),
    false,
  ],
];
for (const [name, refusal, other, final] of cases) {
  Deno.test(`finalRefusalCheck() ${final ? "upholds" : "defers"} ${name}`, () => {
    const changes = [change("create", deployment("web", { marks: { "change-group": "web" } })), other];
    const ordering = orderChanges(changes, { config: mergeConfigs([]), pruneLast: true });
    assert.equal(finalRefusalCheck(changes, ordering)(0, refusal), final);
  });
}
