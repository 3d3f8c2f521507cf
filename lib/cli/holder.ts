import type { Environment } from "../settings/resolve.ts";
import { runtime } from "./runtime/current.ts";

/** Says who is running, so that whoever waits for the lock can find them: `ci@runner-4 (pid 81), JOB URL`. */
export function lockHolder(env: Environment): string {
  const who = `${env.USER || env.USERNAME || env.LOGNAME || "unknown"}@${hostName(env)} (pid ${runtime.pid})`;
  const job = env.GITHUB_RUN_ID
    ? `${env.GITHUB_SERVER_URL}/${env.GITHUB_REPOSITORY}/actions/runs/${env.GITHUB_RUN_ID}`
    : env.CI_JOB_URL || env.BUILDKITE_BUILD_URL || env.CIRCLE_BUILD_URL || env.BUILD_URL;
  return job ? `${who}, ${job}` : who;
}

function hostName(env: Environment): string {
  return runtime.hostname() ?? (env.HOSTNAME || env.COMPUTERNAME || "unknown");
}
