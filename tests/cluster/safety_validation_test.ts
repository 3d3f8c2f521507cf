// What each answer to a dry run means for the deploy.
import assert from "node:assert/strict";
import { join } from "node:path";
import { ROOT } from "../support/paths.ts";
import { appTest, everything, fails, type Others } from "./safety_helpers.ts";
import {
  configMap,
  deployment,
  first,
  inNamespace,
  later,
  namespace,
  object,
  podSpec,
  quota,
  secret,
  service,
  widget,
  widgetDefinition,
  withMetadata,
} from "./safety_objects.ts";

const RBAC = "rbac.authorization.k8s.io/v1";
const NO_WAIT = { wait: false };
const INVALID = service("invalid", { ports: [{ port: 0 }] });
const misspelt = (data: object = { key: "value" }) => ({ ...configMap("settings", data), imutable: true });
const pod = (shape = {}) => object("v1 Pod", "single", { spec: podSpec(shape) });

appTest("one invalid object among many writes nothing, not even the record", async (app, others) => {
  const many = (value: string) => Array.from({ length: 40 }, (_, index) => configMap(`item-${index}`, { value }));
  await app.refuses(app.deploy([...many("1"), INVALID]), /service\/invalid[^]*Nothing was changed/);
  assert.equal(await others.record(), undefined);

  await app.deploy(many("1").slice(0, 3));
  await app.refuses(app.deploy([...many("2").slice(1), INVALID]), /service\/invalid/);
});

appTest("all refusals are reported together with file and line, also by --diff-run", async (_app, _others, t) => {
  const deploy = ["deploy", "-a", "shop", "-f", join(ROOT, "fixtures/cases/two_mistakes.yml")];
  for (const { code, stderr } of await Promise.all(["--yes", "--diff-run"].map((flag) => t.kapp([...deploy, flag])))) {
    assert.equal(code, 1);
    assert.match(stderr, /service\/front[^]*70000[^]*two_mistakes\.yml.*line 5\b/);
    assert.match(stderr, /cronjob\/nightly[^]*unknown field "spec\.suspended"[^]*two_mistakes\.yml.*line 11\b/);
  }
  assert.equal(await t.kubectl(["get", "configmaps", "-o", "name"]), "configmap/kube-root-ca.crt\n");
});

appTest("the valid changes go ahead only with a switch", async (app, others) => {
  for (const [name, options] of Object.entries({ checked: {}, unchecked: { serverDryRun: false } })) {
    await fails(app.deploy([INVALID, configMap(name)], { ...options, exitEarlyOnApplyError: false }), /is invalid/);
    assert.ok(await others.has(configMap(name)));
  }
});

appTest("an unknown field is refused in a create, an update and a custom resource", async (app, others) => {
  const group = await others.defineWidgets();
  await app.refuses(app.deploy([misspelt()]), /unknown field "imutable"[^]*--validate=warn/);
  await app.deploy([configMap("settings")]);
  await app.refuses(app.deploy([misspelt()]), /unknown field "imutable"/);
  await app.refuses(app.deploy([widget(group, "one", { sise: "1" })]), /unknown field "spec.sise"/);
  await fails(app.deploy([misspelt()], { serverDryRun: false }), /unknown field "imutable"/);
});

appTest("an unknown field warns under --validate=warn or once deployed, and ignore is silent", async (app) => {
  await app.converge([misspelt({ key: "1" })], { validate: "warn" });
  assert.match(app.said, /unknown field "imutable"/);
  await app.converge([misspelt({ key: "2" })], { validate: "ignore" });
  assert.doesNotMatch(app.said, /imutable/);
  await app.converge([misspelt({ key: "3" })]);
  assert.match(app.said, /unknown fields.*imutable/);
  await app.refuses(app.deploy([{ ...misspelt({ key: "4" }), dta: {} }]), /unknown field "dta"/);
});

appTest("a CRD upgrade goes with resources that use its new field", async (app, others) => {
  const group = others.widgetGroup();
  await app.converge([widget(group, "old"), widgetDefinition(group)]);
  const painted = ["old", "new"].map((name) => widget(group, name, { size: "small", colour: "red" }));
  await app.refuses(app.deploy([...painted, widgetDefinition(group)]), /unknown field "spec.colour"/);

  await app.converge([...painted, widgetDefinition(group, ["size", "colour"])]);
  for (const manifest of painted) assert.equal((await others.get(manifest)).spec.colour, "red");
});

appTest("a refusal that the plan's LimitRange lifts is not final", async (app) => {
  const limits = (cpu: string) =>
    object("v1 LimitRange", "limits", { spec: { limits: [{ type: "Container", default: { cpu } }] } });
  const hungry = pod({ container: { resources: { requests: { cpu: "2" } } } });
  await app.deploy([limits("1")]);
  await app.refuses(app.deploy([limits("1"), hungry]), /must be less than or equal to cpu limit/);
  await app.converge([limits("4"), hungry], NO_WAIT);
});

appTest("a missing ServiceAccount or PriorityClass is final, unless the plan brings it", async (app, others) => {
  const urgent = others.cleanUp(object("scheduling.k8s.io/v1 PriorityClass", others.unique("urgent"), { value: 1 }));
  const account = object("v1 ServiceAccount", "runner");
  const pods = [
    pod({ pod: { serviceAccountName: "runner" } }),
    withMetadata(pod({ pod: { priorityClassName: urgent.metadata.name } }), { name: "urgent" }),
  ];
  await app.refuses(app.deploy([...pods, urgent]), /serviceaccount "runner" not found/);
  await app.refuses(app.deploy([...pods, account]), /no PriorityClass/);
  await app.converge([...pods, account, urgent], NO_WAIT);
});

appTest("an exceeded quota is final, unless the plan raises it", async (app, others) => {
  await app.deploy([quota({ services: "0" })]);
  await others.untilRefused(service("web"), /exceeded quota/);
  await app.refuses(app.deploy([quota({ services: "0" }), service("web")]), /exceeded quota/);
  await app.converge([quota({ services: "1" }), service("web")]);
});

appTest("a namespace admin can deploy a new Role with its binding, but cannot escalate", async (_app, others) => {
  const verbs = ["get", "list", "watch", "create", "update", "patch", "delete"];
  const rules = [{ apiGroups: ["", "rbac.authorization.k8s.io"], resources: ["*"], verbs }];
  const app = await others.app({ rules });
  const role = (apiGroups: string[]) =>
    object(`${RBAC} Role`, "reader", { rules: [{ apiGroups, resources: ["pods"], verbs: ["get"] }] });
  const binding = object(`${RBAC} RoleBinding`, "reader", {
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: "reader" },
    subjects: [{ kind: "ServiceAccount", name: "default" }],
  });

  await app.refuses(app.deploy([binding]), /"reader" not found/);
  await app.refuses(app.deploy([configMap("settings"), role(["metrics.k8s.io"])]), /attempting to grant RBAC/);
  await app.refuses(app.deploy([binding, role(["metrics.k8s.io"])]), /attempting to grant RBAC/);
  await app.converge([binding, role([""])]);
});

/** A policy that judges the new Services of this namespace by a CEL expression. */
function policy(others: Others, expression: string) {
  const [type, name] = ["admissionregistration.k8s.io/v1 ValidatingAdmissionPolicy", others.unique("policy")];
  const resourceRules = [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["services"] }];
  const namespaceSelector = { matchLabels: { "kubernetes.io/metadata.name": others.t.namespace } };
  return [
    object(type, name, {
      spec: { matchConstraints: { resourceRules, namespaceSelector }, validations: [{ expression, message: "shut" }] },
    }),
    object(`${type}Binding`, name, { spec: { policyName: name, validationActions: ["Deny"] } }),
  ].map((manifest) => others.cleanUp(manifest));
}

appTest("an admission policy's refusal is final, unless the plan changes the policy", async (app, others) => {
  await app.deploy(policy(others, "false"));
  await others.untilRefused(service("web"), /shut/);
  await app.refuses(app.deploy([...policy(others, "false"), service("web")]), /shut/);
  await app.converge([...policy(others, "true"), service("web")]);
}, { since: "1.30" });

appTest("a refusal is not final where a change rule puts something first", async (app) => {
  const fault = { type: "refuse", status: 403, message: "the licence is not installed" } as const;
  app.proxy.inject({ method: "POST", path: "/services", query: { dryRun: true }, fault });
  await app.refuses(app.deploy([configMap("licence"), service("web")]), /licence is not installed/);
  await app.converge([first(configMap("licence")), later(service("web"))]);
});

appTest("a refusal is not final where the plan changes the Namespace", async (app, others) => {
  const name = others.unique("guarded");
  const enforcing = (level: string) =>
    withMetadata(others.cleanUp(namespace(name)), { labels: { "pod-security.kubernetes.io/enforce": level } });
  const plain = inNamespace(pod(), name);
  await app.deploy([enforcing("restricted")]);
  await others.untilRefused(plain, /violates PodSecurity/);
  await app.refuses(app.deploy([enforcing("restricted"), plain]), /violates PodSecurity/);
  await app.converge([enforcing("baseline"), plain], NO_WAIT);
});

appTest("objects of a new namespace are tried in another, where only their fields count", async (app, others) => {
  const fresh = others.cleanUp(namespace(others.unique("fresh")));
  const inside = (manifest = service("web")) => [fresh, inNamespace(manifest, fresh.metadata.name)];
  await app.refuses(app.deploy(inside(INVALID)), /service\/invalid/);
  await app.refuses(app.deploy(inside(misspelt())), /unknown field/);
  await app.refuses(app.deploy(inside().slice(1)), /namespaces ".*-fresh" not found/);

  await others.create(quota({ services: "0" }));
  await others.untilRefused(service("web"), /exceeded quota/);
  await app.converge(inside());
});

appTest("an account that may not write still gets a true diff, and is told what it lacks", async (app, others) => {
  const objects = (image: string) => [deployment("web", { container: { image } }), secret("login", { key: image })];
  await app.deploy(objects("example.test/app:1"), NO_WAIT);
  await others.patch(deployment("web"), { spec: { replicas: 0 } }, { manager: "autoscaler", subresource: "scale" });
  const [reading] = everything(["get", "list"]);
  const reader = await others.app({ rules: [{ ...reading, resources: ["configmaps", "deployments"] }] });

  assert.deepEqual(await reader.diff(objects("example.test/app:1"), NO_WAIT), []);
  assert.deepEqual(await reader.diff(objects("example.test/app:2"), NO_WAIT), [
    "update Deployment/web: spec.template.spec.containers.0.image",
  ]);
  assert.match(reader.said, /Validation was skipped for deployment\/web/);
  assert.match(reader.said, /Not compared.*secret\/login/);
  await reader.refuses(reader.deploy(objects("example.test/app:2").slice(0, 1)), /forbidden/);
});

appTest("a plan that is declined leaves no record", async (app) => {
  const confirm = () => Promise.reject(new Error("Declined"));
  await app.refuses(app.deploy([configMap("settings")], { confirm }), /Declined/);
});

appTest("a ytt rule without a ytt program is an error before any write", async (app, _others, t) => {
  const rule = {
    ytt: { overlayContractV1: { "overlay.yml": "#@ load('@ytt:overlay', 'overlay')" } },
    resourceMatchers: [{ allMatcher: {} }],
  };
  const config = { apiVersion: "kapp.k14s.io/v1alpha1", kind: "Config", metadata: {}, rebaseRules: [rule] };
  await app.refuses(app.deploy([config, configMap("settings")], { env: { PATH: t.dir } }), /ytt.*PATH/);
});
