import type { Cluster } from "../kube/cluster.ts";
import type { AccessReview, ResourceRule, RulesReview } from "../resource/api_types.ts";

export type ResourceAccess = {
  verb: string;
  group: string;
  version?: string;
  resource: string;
  subresource?: string;
  namespace?: string;
  name?: string;
};

/** Something that an account may or may not do: a request for a resource, or for a path such as `/metrics`. */
export type Access = ResourceAccess | { verb: string; path: string };

export type AccessAnswer = { allowed: boolean; evaluationError?: string };

export type AskAccess = (access: Access) => Promise<AccessAnswer>;

const API_VERSION = "authorization.k8s.io/v1";

/** Asks the server each distinct question once, with a SelfSubjectAccessReview. */
export function accessReviewer(cluster: Cluster, { signal }: { signal?: AbortSignal }): AskAccess {
  return memoized(async (access: Access) => {
    const spec = "path" in access ? { nonResourceAttributes: access } : { resourceAttributes: access };
    const review = { apiVersion: API_VERSION, kind: "SelfSubjectAccessReview", metadata: {}, spec };
    const { status }: AccessReview = await cluster.review(review, { signal });
    const evaluationError = status?.evaluationError;
    return { allowed: status?.allowed === true && !evaluationError, evaluationError };
  });
}

/**
 * Answers from one SelfSubjectRulesReview per namespace. That review cannot tell cluster-wide rights from a namespace's
 * own, and some authorizers cannot list their rules, so those questions are still put one by one.
 */
export function rulesReviewer(cluster: Cluster, options: { signal?: AbortSignal }): AskAccess {
  const askDirectly = accessReviewer(cluster, options);
  const rulesIn = memoized((namespace: string): Promise<RulesReview> =>
    cluster.review(
      { apiVersion: API_VERSION, kind: "SelfSubjectRulesReview", metadata: {}, spec: { namespace } },
      options,
    )
  );
  return async (access) => {
    if ("path" in access || !access.namespace) return askDirectly(access);
    const { status } = await rulesIn(access.namespace);
    const allowed = status?.resourceRules?.some((rule) => grants(rule, access)) ?? false;
    return !allowed && status?.incomplete ? askDirectly(access) : { allowed };
  };
}

function grants(rule: ResourceRule, { verb, group, resource, subresource, name }: ResourceAccess): boolean {
  const lists = (key: keyof ResourceRule, ...wanted: string[]) => wanted.some((item) => rule[key]?.includes(item));
  const resources = subresource ? [`${resource}/${subresource}`, `*/${subresource}`] : [resource];
  const names = rule.resourceNames ?? [];
  return lists("verbs", "*", verb) && lists("apiGroups", "*", group) && lists("resources", "*", ...resources) &&
    (names.length === 0 || names.includes(name ?? ""));
}

function memoized<Question, Answer>(ask: (question: Question) => Answer): (question: Question) => Answer {
  const answers = new Map<string, Answer>();
  return (question) => {
    const key = JSON.stringify(question);
    if (!answers.has(key)) answers.set(key, ask(question));
    return answers.get(key)!;
  };
}
