import { Masker } from "../../masking/masker.ts";
import { printRaw, RESOURCE_COLUMNS, resourcesTable } from "../../render/resource_tables.ts";
import { passesFilter } from "../../resource/filter.ts";
import type { Manifest } from "../../resource/manifest.ts";
import type { Resource } from "../../resource/resource.ts";
import { BUILT_IN_CONFIG } from "../../rules/built_in.ts";
import type { Invocation } from "../invocation.ts";
import { readSources } from "../manifests.ts";
import { expectColumns } from "../reporting.ts";
import { resourceFilter } from "../settings.ts";

export async function runToolsInspect(invocation: Invocation): Promise<void> {
  const { flags, output } = invocation;
  const [raw, sort] = [flags.get("raw"), flags.get("sort")];
  if (!raw) expectColumns(flags, RESOURCE_COLUMNS);
  const filter = resourceFilter(flags);
  const now = Date.now();

  for (const { source, manifests } of await readSources(invocation, { sources: flags.get("file") })) {
    const shown = manifests.filter(({ resource }) => passesFilter(filter, resource, { now }));
    if (raw) printRaw(output, shown.map(withoutPlaintext), { managedFields: true });
    else output.table(resourcesTable(shown, { source, sort, now }));
  }
}

/** What was encrypted in the file is not printed in the clear. */
function withoutPlaintext({ resource, decrypted }: Manifest): Resource {
  if (!decrypted) return resource;
  const masker = new Masker(BUILT_IN_CONFIG);
  masker.learn(resource);
  masker.learnValues(decrypted);
  return masker.resource(resource);
}
