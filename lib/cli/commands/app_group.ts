import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Cluster } from "../../kube/cluster.ts";
import type { Overrides } from "../../model/settings.ts";
import { InputError } from "../../base/errors.ts";
import { LABEL } from "../../resource/names.ts";
import { listApps } from "../../workflow/apps.ts";
import { orThrow } from "../../workflow/change/outcome.ts";
import { deleteApps } from "../../workflow/change/delete.ts";
import { deploy } from "../../workflow/change/deploy.ts";
import { type ChangeRun, startChangeRun } from "../change_run.ts";
import { announceCluster, openCluster, openClusterSilently } from "../connection.ts";
import { manifestReader, recordWriter } from "../deploy_options.ts";
import { fileOperation, statIfPresent } from "../files.ts";
import type { FlagSet } from "../../settings/flag.ts";
import { APPLY_FLAGS, STALE_APP_FLAGS } from "../../settings/flags/apply.ts";
import type { Invocation } from "../invocation.ts";
import { deleteSettings, inputSettings, planningSettings, recordNamespace, requireName } from "../settings.ts";

export async function runGroupDeploy(invocation: Invocation): Promise<void> {
  const { flags, host: { env }, output } = invocation;
  const group = requireName("group", flags.get("group"));
  const members = readMembers(invocation, group);
  const cluster = await openClusterSilently(invocation);
  const run = startChangeRun(invocation, { cluster });
  const namespace = recordNamespace(flags, cluster);
  // The deploys and the deletions each have apply flags of their own.
  const outside = (set: FlagSet) => flags.declared.filter((flag) => !set.flags.includes(flag));
  const among = outside(STALE_APP_FLAGS);
  const settings = { ...planningSettings(flags, { cluster, env, among }), ...inputSettings(flags) };
  settings["record.labels"] = { ...settings["record.labels"], [LABEL.appGroup]: group };
  const staleSettings = deleteSettings(flags, outside(APPLY_FLAGS));
  const applyStatus = flags.get("delete-apply-exit-status") || flags.get("apply-exit-status");
  const onRecord = recordWriter(invocation);

  let changed = false;
  if (members.length === 0) announceCluster(invocation, cluster);
  for (const [index, { name, directory }] of members.entries()) {
    output.message(`--- deploying app '${name}' (namespace: ${namespace}) from ${directory}`);
    if (index === 0) announceCluster(invocation, cluster);
    const manifests = manifestReader(invocation, { cluster, sources: [directory] });
    const result = await deploy(cluster, { ...run.options, app: { name, namespace }, manifests, settings, onRecord })
      .then(orThrow);
    changed ||= result.changed;
  }
  if (!flags.get("patch")) {
    const keep = members.map(({ name }) => name);
    changed = await deleteMembers(invocation, { cluster, run, group, keep, settings: staleSettings }) || changed;
  }
  await run.conclude({ changed, applyStatus });
}

export async function runGroupDelete(invocation: Invocation): Promise<void> {
  const { flags } = invocation;
  const group = requireName("group", flags.get("group"));
  const cluster = await openCluster(invocation);
  const run = startChangeRun(invocation, { cluster });
  const changed = await deleteMembers(invocation, { cluster, run, group, keep: [], settings: deleteSettings(flags) });
  await run.conclude({ changed, applyStatus: flags.get("apply-exit-status") && !run.options.preview });
}

/** One app for each subdirectory, in name order. */
function readMembers({ flags, output }: Invocation, group: string): { name: string; directory: string }[] {
  const root = flags.get("directory");
  const entries = fileOperation(
    `Reading directory '${root}': open ${root}`,
    () => readdirSync(root, { withFileTypes: true }),
  );
  for (const entry of entries) {
    const path = join(root, entry.name);
    if (entry.isSymbolicLink() && statIfPresent(path)?.isDirectory()) {
      output.warning(`Skipping '${path}': a link is not an app`);
    }
  }
  const names = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name).sort();
  if (names.length === 0 && !flags.get("dangerous-allow-empty-list-of-resources") && !flags.get("patch")) {
    throw new InputError(
      `Directory '${root}' has no subdirectories, so every app of group '${group}' would be deleted. ` +
        "Refusing to continue unless --dangerous-allow-empty-list-of-resources is specified.",
    );
  }
  return names.map((name) => ({ name: `${group}-${name}`, directory: join(root, name) }));
}

type Deletion = { cluster: Cluster; run: ChangeRun; group: string; keep: string[]; settings: Overrides };

/** Deletes the group's other apps one by one, and says whether that changed anything. */
async function deleteMembers(
  { flags, host: { signal }, output }: Invocation,
  { cluster, run, group, keep, settings }: Deletion,
): Promise<boolean> {
  const namespace = recordNamespace(flags, cluster);
  const labels = { [LABEL.appGroup]: group };
  const apps = await listApps(cluster, { namespace, labels, signal, onEvent: run.options.onEvent });
  let changed = false;
  for (const name of apps.map((app) => app.name).filter((name) => !keep.includes(name)).sort()) {
    output.message(`--- deleting app '${name}' (namespace: ${namespace})`);
    const result = await deleteApps(cluster, { ...run.options, apps: [{ name, namespace }], settings }).then(orThrow);
    changed ||= result.changed;
  }
  return changed;
}
