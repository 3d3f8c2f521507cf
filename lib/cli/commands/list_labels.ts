import { LABEL_COLUMNS, labelsTable } from "../../render/content_tables.ts";
import { InputError } from "../../base/errors.ts";
import { listEverything } from "../../workflow/read/cluster_info.ts";
import { openCluster } from "../connection.ts";
import type { Invocation } from "../invocation.ts";
import { eventPrinter, expectColumns } from "../reporting.ts";

const ACCESSORS = ["labels", "annotations", "ownerrefs"] as const;

export async function runListLabels(invocation: Invocation): Promise<void> {
  const { flags, output } = invocation;
  expectColumns(flags, LABEL_COLUMNS);
  const values = flags.get("values");
  const accessor = ACCESSORS.find((known) => known === flags.get("accessor"));
  if (!accessor) throw new InputError("Unknown resource accessor");
  const resources = await listEverything(await openCluster(invocation), { onEvent: eventPrinter(invocation) });
  output.table(labelsTable(resources, { accessor, values }));
}
