// deno-lint-ignore-file no-explicit-any
import { dirname, join } from "node:path";
import { freshNamespace } from "../../scripts/harness/objects.ts";
import { createAccount, type PolicyRule } from "../../scripts/sandbox/accounts.ts";
import { AdminApi } from "../../scripts/sandbox/admin_api.ts";
import { type FaultProxy, type FaultProxyOptions, startFaultProxy } from "../../scripts/sandbox/fault_proxy.ts";
import { type Link, type LinkOptions, startLink } from "../../scripts/sandbox/link.ts";
import type { Sandbox } from "../../scripts/sandbox/sandbox.ts";
import { kappCommand, type Result, type Running, type RunOptions, startProcess } from "./process.ts";

/** What a cluster test works with. All that it starts or makes through this is cleaned up when the test ends. */
export type TestContext = {
  /** A fresh namespace. Its name also makes a unique prefix for cluster-scoped objects. */
  namespace: string;
  /** A fresh directory, which is the working directory of `kapp` and `kubectl`. */
  dir: string;
  /** The path of an administrator's kubeconfig. */
  kubeconfig: string;
  /** A whole environment, with KUBECONFIG and KAPP_NAMESPACE, for `connect` or a child process. */
  env: Record<string, string>;
  sandbox: Sandbox;
  /** Plain requests as an administrator, which cost far less than `kubectl` does. */
  api: AdminApi;
  /** Runs kapp to its end. `env` is laid over the test's, and an undefined value unsets a variable. */
  kapp(args: string[], options?: RunOptions): Promise<Result>;
  spawnKapp(args: string[], options?: RunOptions): Running;
  /** Runs kubectl in the namespace and gives its output. A failure throws. */
  kubectl(args: string[], options?: RunOptions): Promise<string>;
  /** An object by any name for its kind that kubectl accepts, or undefined if there is none. */
  get(kind: string, name: string): Promise<any>;
  /** Writes a file under `dir`, with objects as YAML documents, and returns its path. */
  write(name: string, content: string | Uint8Array | object | object[]): string;
  /** The test fails if one of the proxy's rules never fires. */
  proxy(options?: FaultProxyOptions): Promise<FaultProxy>;
  link(options?: LinkOptions): Promise<Link>;
  /** The path of a kubeconfig for a new ServiceAccount that has those rights in the namespace, and no others. */
  account(rules: PolicyRule[]): Promise<string>;
  /** The same account as a bearer token, for `proxy({ token })`. */
  accountToken(rules: PolicyRule[]): Promise<string>;
  /** Runs when the test ends, whether or not it passed. The last one given runs first. */
  defer(cleanUp: () => unknown): void;
  step: Deno.TestContext["step"];
};

export async function createTestContext(
  sandbox: Sandbox,
  { cleanUps, proxies, step }: { cleanUps: AsyncDisposableStack; proxies: FaultProxy[]; step: TestContext["step"] },
): Promise<TestContext> {
  const defer = (cleanUp: () => unknown) => cleanUps.defer(async () => void await cleanUp());
  const api = new AdminApi(sandbox);
  defer(() => api.close());
  const dir = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "kapp-test-" }));
  defer(() => Deno.remove(dir, { recursive: true }));
  const namespace = await freshNamespace(api, "test");
  defer(() => api.request("DELETE", `/api/v1/namespaces/${namespace}`));
  const env = { ...sandbox.env, KAPP_NAMESPACE: namespace };

  function start(command: string[], options: RunOptions = {}): Running {
    const running = startProcess(command, { cwd: dir, ...options, env: { ...env, ...options.env } });
    defer(() => {
      running.kill("SIGKILL");
      return running.result;
    });
    return running;
  }

  const run = (command: string[], options: RunOptions = {}) =>
    start(command, { ...options, stdin: options.stdin ?? "" }).result;

  async function kubectl(args: string[], options?: RunOptions): Promise<string> {
    const { code, stdout, stderr } = await run([sandbox.programs.kubectl, "-n", namespace, ...args], options);
    if (code !== 0) throw new Error(`kubectl ${args.join(" ")} failed: ${stderr}`);
    return stdout;
  }

  return {
    namespace,
    dir,
    kubeconfig: sandbox.kubeconfig,
    env,
    sandbox,
    api,
    kapp: (args, options) => run([...kappCommand(), ...args], options),
    spawnKapp: (args, options) => start([...kappCommand(), ...args], options),
    kubectl,
    async get(kind, name) {
      const json = await kubectl(["get", kind, name, "--ignore-not-found", "--show-managed-fields", "-o", "json"]);
      return json.trim() ? JSON.parse(json) : undefined;
    },
    write(name, content) {
      const path = join(dir, name);
      Deno.mkdirSync(dirname(path), { recursive: true });
      Deno.writeFileSync(path, content instanceof Uint8Array ? content : new TextEncoder().encode(asText(content)));
      return path;
    },
    async proxy(options) {
      const proxy = cleanUps.use(await startFaultProxy(sandbox, options));
      proxies.push(proxy);
      return proxy;
    },
    link: async (options) => cleanUps.use(await startLink(sandbox, options)),
    account: async (rules) => (await createAccount(sandbox, { namespace, rules })).kubeconfig,
    accountToken: async (rules) => (await createAccount(sandbox, { namespace, rules })).token,
    defer,
    step,
  };
}

function asText(content: string | object): string {
  if (typeof content === "string") return content;
  return [content].flat().map((object) => `---\n${JSON.stringify(object, null, 2)}\n`).join("");
}
