import { type Path, removeAt, withKey } from "../resource/path.ts";
import type { Resource } from "../resource/resource.ts";
import type { Config } from "../rules/config.ts";
import { matchingRules } from "../rules/matchers.ts";
import { equal } from "../base/json.ts";
import { withAllocations } from "./allocations.ts";
import type { DiffContext } from "./context.ts";
import { withForeignFields } from "./foreign_fields.ts";
import { type ForeignFieldsMode, foreignManagers, type Versions } from "./foreign_managers.ts";
import { overLiveSpec } from "./live_spec.ts";
import { withMetadataLists } from "./metadata_lists.ts";
import { rebase } from "./rebase.ts";
import { strip, withoutBookkeeping, withoutIdentity } from "./strip.ts";

/** The paths that `remove` rules delete and no later rule fills again. They must not come back as foreign fields. */
function removedPaths(resource: Resource, config: Config): Path[] {
  let removed: Path[] = [];
  for (const rule of matchingRules(config.rebaseRules, resource)) {
    if (!("paths" in rule)) continue;
    if (rule.type === "remove") removed.push(...rule.paths);
    else removed = removed.filter((path) => !rule.paths.some((copied) => equal(copied, path)));
  }
  return removed;
}

function asUpdateOf(desired: Resource, { manifest, live }: Versions): Resource {
  const result = withoutBookkeeping(desired);
  const { managedFields: _managers, ...rest } = result.metadata;
  let metadata = withKey(withKey(rest, "uid", live.metadata.uid), "resourceVersion", live.metadata.resourceVersion);
  if (!manifest.metadata.annotations && equal(metadata.annotations, {})) {
    metadata = withKey(metadata, "annotations", undefined);
  }
  return { ...result, metadata };
}

/**
 * The whole object to send as an update: the rebased manifest, plus what others own and what the server would refuse
 * to lose. It has the live `uid` and `resourceVersion`, and no identity, history or `managedFields`. It has a `status`
 * only where a rebase rule copies one, or a controller reports it on a kind with no status subresource.
 */
export async function desiredObject(
  given: Versions,
  context: DiffContext & { foreignFields: ForeignFieldsMode },
): Promise<Resource> {
  const { config, foreignFields: mode } = context;
  const manifest = strip(given.manifest, config);
  const versions = { ...given, manifest };
  const foreign = foreignManagers(versions, mode);
  const rebased = withMetadataLists(await rebase(manifest, withoutIdentity(given.live), context), versions, {
    foreign,
  });

  const keepable = { ...versions, live: removedPaths(rebased, config).reduce(removeAt, given.live) };
  let desired = withForeignFields(overLiveSpec(rebased, keepable), keepable, { foreign, mode });
  if (mode !== "revert") desired = withAllocations(desired, keepable);
  return asUpdateOf(desired, versions);
}
