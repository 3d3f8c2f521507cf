import { DELETE_DEFAULTS } from "../../plan/settings.ts";
import { adjusted, flag, type FlagSet } from "./flag.ts";

export const APPLY_FLAGS: FlagSet = {
  title: "Apply flags",
  flags: [
    flag("apply-timeout", "duration", { setting: "applyTimeout", help: "Limit on retrying a change that fails." }),
    flag("apply-check-interval", "duration", {
      setting: "applyCheckInterval",
      min: 0,
      help: "Pause between those retries.",
    }),
    flag("apply-concurrency", "int", { setting: "applyConcurrency", min: 1, help: "Changes made at once." }),
    flag("apply-default-update-strategy", "string", {
      setting: "defaultUpdateStrategy",
      help: "For resources that name no strategy: fallback-on-replace, always-replace or skip.",
    }),
    flag("apply-ignored", "bool", { setting: "applyIgnored", help: "Also change resources that the cluster made." }),
    flag("apply-exit-status", "bool", { help: "Exit 2 if nothing changed and 3 if something did." }),
    flag("exit-early-on-apply-error", "bool", {
      setting: "exitEarlyOnApplyError",
      help: "Stop at the first refused change. If false, carry on and report all failures at the end.",
    }),
    flag("exit-early-on-wait-error", "bool", {
      setting: "exitEarlyOnWaitError",
      help: "Stop at the first failed wait. If false, carry on and report all failures at the end.",
    }),
    flag("wait", "bool", { setting: "wait", help: "Wait for each change to settle." }),
    flag("wait-explain", "bool", {
      setting: "waitExplain",
      help: "Say why a wait goes on or fails, from events, container states and logs.",
    }),
    flag("wait-ignored", "bool", { setting: "waitIgnored", help: "Also wait for resources that the cluster made." }),
    flag("wait-timeout", "duration", { setting: "waitTimeout", help: "Limit on waiting." }),
    flag("wait-resource-timeout", "duration", {
      setting: "waitResourceTimeout",
      min: 0,
      help: "Limit on waiting for one resource. 0 means none.",
    }),
    flag("wait-check-interval", "duration", {
      setting: "waitCheckInterval",
      min: 0,
      help: "Pause between reports on a resource, and between polls where watching is forbidden.",
    }),
    flag("wait-concurrency", "int", { setting: "waitConcurrency", min: 1, help: "Reads made at once while waiting." }),
  ],
};

export const DELETE_APPLY_FLAGS = adjusted(APPLY_FLAGS, { "wait-ignored": { default: DELETE_DEFAULTS.waitIgnored } });

export const STALE_APP_FLAGS: FlagSet = {
  title: "Flags for deleting apps that left the group",
  flags: DELETE_APPLY_FLAGS.flags.map((each) => ({ ...each, name: `delete-${each.name}` })),
};

export const SAFETY_FLAGS: FlagSet = {
  title: "Safety flags",
  flags: [
    flag("lock", "bool", { setting: "lock", help: "Let one run at a time change the app." }),
    flag("lock-timeout", "duration", {
      setting: "lockTimeout",
      min: 0,
      help: "Limit on waiting for another run's lock.",
    }),
    flag("dangerous-take-lock", "bool", { setting: "takeLock", help: "Take the lock from the run that holds it." }),
    flag("dangerous-allow-cascade", "bool", {
      setting: "allowCascade",
      help: "Delete a Namespace or CRD even if it holds another app's objects.",
    }),
    flag("dangerous-allow-unlisted-kinds", "bool", {
      setting: "allowUnlisted",
      help: "Delete an app even if a kind that it uses cannot be listed, leaving those objects behind.",
    }),
    flag("apply-on-conflict", "string", {
      setting: "onConflict",
      choices: ["replan", "fail"],
      help: "What to do when an object changed after it was planned.",
    }),
  ],
};
