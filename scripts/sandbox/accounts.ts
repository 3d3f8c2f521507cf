import { join } from "node:path";
import { AdminApi } from "./admin_api.ts";
import { writeKubeconfig } from "./kubeconfig.ts";
import type { SandboxSettings } from "./layout.ts";

/** A rule of an RBAC Role. */
export type PolicyRule = { apiGroups: string[]; resources: string[]; verbs: string[]; resourceNames?: string[] };

export type Account = { name: string; token: string; kubeconfig: string };

/** Makes a ServiceAccount that has those rights in the namespace and none elsewhere. They hold once this resolves. */
export async function createAccount(
  sandbox: SandboxSettings,
  { namespace, rules }: { namespace: string; rules: PolicyRule[] },
): Promise<Account> {
  const api = new AdminApi(sandbox);
  const name = `account-${crypto.randomUUID().slice(0, 8)}`;
  const accounts = `/api/v1/namespaces/${namespace}/serviceaccounts`;
  const rbac = `/apis/rbac.authorization.k8s.io/v1/namespaces/${namespace}`;
  try {
    await api.create(accounts, { metadata: { name } });
    await api.create(`${rbac}/roles`, { metadata: { name }, rules });
    await api.create(`${rbac}/rolebindings`, {
      metadata: { name },
      roleRef: { kind: "Role", name },
      subjects: [{ kind: "ServiceAccount", name, namespace }],
    });
    const { status: { token } } = await api.create(`${accounts}/${name}/token`, {
      spec: { expirationSeconds: 86_400 },
    });

    // The authorizer learns of a binding through a watch, a moment after it is stored.
    const user = `system:serviceaccount:${namespace}:${name}`;
    while (rules.length > 0 && !await isAllowed(api, { user, namespace, rule: rules[0] })) {
      await new Promise((resolve) => setTimeout(resolve, 25));
    }
    const path = join(sandbox.dir, `kubeconfig-${name}`);
    return { name, token, kubeconfig: writeKubeconfig(path, { ...sandbox, user: { token } }) };
  } finally {
    api.close();
  }
}

async function isAllowed(
  api: AdminApi,
  { user, namespace, rule }: { user: string; namespace: string; rule: PolicyRule },
): Promise<boolean> {
  const [resource, subresource] = rule.resources[0].split("/");
  const [group, verb, name] = [rule.apiGroups[0], rule.verbs[0], rule.resourceNames?.[0]];
  const spec = { user, resourceAttributes: { namespace, group, resource, subresource, verb, name } };
  return (await api.create("/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec })).status.allowed;
}
