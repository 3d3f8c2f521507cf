import type { FaultProxy } from "../../scripts/sandbox/fault_proxy.ts";
import { isAtLeast, testedKubernetes } from "../../scripts/sandbox/kubernetes_version.ts";
import { attachSandbox, type OwnedSandbox, type Sandbox, startSandbox } from "../../scripts/sandbox/sandbox.ts";
import { createTestContext, type TestContext } from "./test_context.ts";

export type { TestContext };

export type ClusterTestOptions = {
  /** The test harms the whole cluster, so no other test may use its sandbox meanwhile. It repairs what it broke. */
  exclusive?: boolean;
  /** The first Kubernetes version, such as `1.30`, that has the feature under test. On older ones the test is skipped. */
  since?: string;
  ignore?: boolean;
};

/** This test file's own sandbox, started when a test first needs it. A file's tests run one at a time. */
let privateSandbox: Promise<OwnedSandbox> | undefined;

Deno.test.afterAll(() => privateSandbox?.then((sandbox) => sandbox.stop(), () => {}));

/**
 * KAPP_TEST_SANDBOX names a sandbox that others may be using. KAPP_TEST_EXCLUSIVE is the test runner's promise that
 * they are not.
 */
export function sandboxFor({ exclusive }: ClusterTestOptions): Sandbox | Promise<Sandbox> {
  const dir = Deno.env.get("KAPP_TEST_SANDBOX");
  if (dir && (!exclusive || Deno.env.has("KAPP_TEST_EXCLUSIVE"))) return attachSandbox(dir);
  return privateSandbox ??= startSandbox({ kubernetes: testedKubernetes() });
}

/** Registers a test that gets a fresh namespace on a real control plane, and a fresh directory. */
export function clusterTest(
  name: string,
  body: (t: TestContext) => void | Promise<void>,
  options: ClusterTestOptions = {},
): void {
  const { since } = options;
  const tooOld = since !== undefined && !isAtLeast(testedKubernetes(), since);
  const title = tooOld ? `${name} (needs Kubernetes ${since})` : name;
  Deno.test(
    { name: title, ignore: options.ignore || tooOld, sanitizeOps: false, sanitizeResources: false },
    async (test) => {
      await using cleanUps = new AsyncDisposableStack();
      const proxies: FaultProxy[] = [];
      const step = test.step.bind(test);
      await body(await createTestContext(await sandboxFor(options), { cleanUps, proxies, step }));
      for (const proxy of proxies) proxy.verify();
    },
  );
}
