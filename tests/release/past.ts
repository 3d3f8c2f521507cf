// What the release leaves in a namespace and on disk for a later program to take over.
import { cpSync } from "node:fs";
import type { TestContext } from "../support/cluster.ts";
import { fixturePath } from "../support/paths.ts";
import { type Program, runner } from "./program.ts";

export const LOCK = "kapp-deno/lock";
export const WITH_KEY = { env: { KAPP_PLAN_KEY: "key of the fixture" } };

/** None of these is a default. */
const PLAN_SETTINGS = [
  "--labels tier=gold --prune-order first --app-changes-max-to-keep 1 --rollback-revisions 0",
  "--validate warn --foreign-fields keep --label-scoping always --apply-on-conflict fail --rollback-on-failure",
  "--apply-timeout 2m --apply-check-interval 50ms --apply-concurrency 1 --exit-early-on-apply-error=false",
  "--wait-timeout 3m --wait-resource-timeout 2m --wait-check-interval 100ms --wait-concurrency 2 --wait-fail-fast=false",
  "--lock-timeout 1m --logs=false --allow-check --allow-all-ns --filter-kind ConfigMap,Secret",
].join(" ");

export function copyManifests(t: TestContext): void {
  cpSync(fixturePath("release", "manifests"), t.dir, { recursive: true });
}

export const configMaps = (t: TestContext) => `/api/v1/namespaces/${t.namespace}/configmaps`;

/**
 * `shop` is deployed twice and then fails. `billing` is deployed once, and billing.plan holds its next deploy. `vault`
 * is only planned, in the encrypted vault.plan. Gives the lock as it was while the failing run held it.
 */
export async function livePast(t: TestContext, release: Program): Promise<{ lock: string }> {
  const kapp = runner(t, release);
  copyManifests(t);
  let lock = "";
  async function shop() {
    for (const version of [1, 2]) await kapp(`deploy -a shop -f config.yml,shop-${version}.yml -y`);
    const proxy = await t.proxy();
    const run = async () => {
      lock = (await t.api.request("GET", `${configMaps(t)}/shop`)).body.metadata.annotations[LOCK];
    };
    const match = ({ body }: { body: string }) => body.includes('"name":"broken"');
    proxy.inject({
      method: "POST",
      path: "/configmaps",
      query: { dryRun: false },
      match,
      fault: { type: "hook", run },
    });
    await kapp("deploy -a shop -f config.yml,shop-2.yml,broken.yml -y", {
      code: 1,
      env: { KUBECONFIG: proxy.kubeconfig },
    });
  }
  async function plans() {
    await kapp("deploy -a billing -f config.yml,billing-1.yml -y --wait=false");
    await kapp(`plan -a billing -f config.yml,billing-2.yml --out billing.plan ${PLAN_SETTINGS}`);
    t.write("vault.yml", {
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name: "vault" },
      stringData: { pin: "hushed-pin" },
    });
    await kapp("plan -a vault -f vault.yml --out vault.plan", WITH_KEY);
  }
  await Promise.all([shop(), plans()]);
  return { lock };
}
