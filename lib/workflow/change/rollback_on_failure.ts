import type { AppRef } from "../../model/events.ts";
import type { Settings } from "../../model/settings.ts";
import type { AppPlan } from "./app_plan.ts";
import type { RunOptions } from "../types.ts";

/** The automatic rollback of an app, if the settings ask for one. */
export function rollbackOnFailure(
  { app, settings, env }: { app: AppRef; settings: Settings; env: RunOptions["env"] },
): AppPlan["planRollback"] {
  if (!settings.history.rollbackOnFailure) return undefined;
  return async (run, failed) =>
    await (await import("./rollback.ts")).planRollback(run, { app, env, settings, automatic: { failed } });
}
