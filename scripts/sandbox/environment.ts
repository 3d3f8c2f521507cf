import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import type { SandboxSettings } from "./layout.ts";

/** Variables that could point a program at the user's own cluster, keys or proxy, or change what it prints. */
const USERS_OWN = /^(KUBE|KAPP_|SOPS_|EJSON_|ETCD_|HELM_|(https?|all|no)_proxy$|(NO|FORCE)_COLOR$)/i;

/** This process's environment without the user's cluster, tool and proxy settings. */
export function cleanEnvironment(): Record<string, string> {
  const kept = Object.entries(Deno.env.toObject()).filter(([name]) => !USERS_OWN.test(name));
  return { ...Object.fromEntries(kept), DENO_NO_UPDATE_CHECK: "1" };
}

/**
 * The environment for a program that is to use the sandbox. Its home is the sandbox's own, so that even a program that
 * is run without `KUBECONFIG` cannot find the user's `~/.kube/config`. The sandbox's kubectl is first on its PATH.
 */
export function sandboxEnvironment({ dir, kubeconfig }: SandboxSettings): Record<string, string> {
  const env = cleanEnvironment();
  return {
    ...env,
    KUBECONFIG: kubeconfig,
    HOME: join(dir, "home"),
    PATH: [join(dir, "bin"), env.PATH].join(delimiter),
    DENO_DIR: env.DENO_DIR ?? defaultDenoDir(),
  };
}

/** Makes the folders that `sandboxEnvironment` names. */
export function prepareEnvironment({ dir, programs }: SandboxSettings): void {
  Deno.mkdirSync(join(dir, "bin"));
  Deno.symlinkSync(programs.kubectl, join(dir, "bin", "kubectl"));
  Deno.mkdirSync(join(dir, "home"));
  // Deno files its cached packages by registry, which this file may name.
  const npmrc = join(homedir(), ".npmrc");
  if (existsSync(npmrc)) Deno.symlinkSync(npmrc, join(dir, "home", ".npmrc"));
}

function defaultDenoDir(): string {
  const caches = join(homedir(), Deno.build.os === "darwin" ? "Library/Caches" : ".cache");
  return join(Deno.env.get("XDG_CACHE_HOME") || caches, "deno");
}
