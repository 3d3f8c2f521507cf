import { type ChangeFilter, passesChangeFilter } from "../resource/change_filter.ts";
import type { Change } from "../model/plan.ts";

export const FILTER_OPS = {
  create: "add",
  update: "update",
  delete: "delete",
  exists: "exists",
  noop: "keep",
} as const;

/** `--diff-filter`, which has its own names for the ops. */
export function passesDiffFilter(change: Change, changeFilter: ChangeFilter | undefined): boolean {
  const op = change.manifest ? FILTER_OPS[change.op] : "delete";
  return passesChangeFilter(changeFilter, {
    op,
    newResource: change.manifest?.resource,
    existingResource: change.live,
  });
}
