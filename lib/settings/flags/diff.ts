import { adjusted, flag, flagSet, only, without } from "../flag.ts";

export const DIFF_FLAGS = flagSet("Diff flags", [
  flag("diff-changes", "bool", { short: "c", help: "Print a text diff of each change." }),
  flag("diff-changes-yaml", "bool", { help: "Print the objects that would be sent." }),
  flag("diff-summary", "bool", { default: true, help: "Print the table of changes." }),
  flag("diff-format", "string", {
    default: "text",
    choices: ["text", "markdown"],
    help: "markdown prints only a comment for a pull request.",
  }),
  flag("diff-context", "int", { default: 2, help: "Unchanged lines around a change. Negative shows all." }),
  flag("diff-line-numbers", "bool", { default: true, help: "Number the lines of a diff." }),
  flag("diff-anchored", "bool", { help: "Use a cheaper diff for objects of more than 500 lines." }),
  flag("diff-mask", "bool", { default: true, trust: "named-file", help: "Hide secret values." }),
  flag("diff-run", "bool", { help: "Stop after printing the changes." }),
  flag("diff-exit-status", "bool", { help: "With --diff-run, exit 2 for no changes and 3 for some." }),
  flag("diff-filter", "string", { help: "A JSON filter that drops changes from the plan." }),
  flag("diff-against-last-applied", "bool", {
    setting: "planning.diffAgainstLastApplied",
    option: "diffAgainstLastApplied",
    help: "Compare with the last applied copy while that is still valid.",
  }),
  flag("diff-ui-alpha", "bool", { help: "Serve a page that shows the order of the changes, and apply nothing." }),
]);

export const DELETE_DIFF_FLAGS = adjusted(DIFF_FLAGS, {
  "diff-against-last-applied": { noEffect: "a deletion compares nothing" },
});

export const PLAN_DIFF_FLAGS = adjusted(DIFF_FLAGS, {
  "diff-run": { noEffect: "a plan is never applied at once" },
  "diff-exit-status": { help: "Exit 2 for no changes and 3 for some." },
});

/** The diff flags for a saved plan, without those that would change what was planned. */
export const SAVED_DIFF_FLAGS = without(DIFF_FLAGS, "diff-filter", "diff-against-last-applied");

export const SHOW_DIFF_FLAGS = adjusted(without(SAVED_DIFF_FLAGS, "diff-run", "diff-ui-alpha"), {
  "diff-exit-status": { help: "Exit 2 for no changes and 3 for some." },
});

export const DRIFT_DIFF_FLAGS = adjusted(
  only(
    DIFF_FLAGS,
    "diff-changes",
    "diff-format",
    "diff-context",
    "diff-line-numbers",
    "diff-anchored",
    "diff-mask",
    "diff-exit-status",
  ),
  {
    "diff-changes": { default: true },
    "diff-exit-status": { default: true, help: "Exit 2 for no drift and 3 for some." },
  },
);

/** `tools diff` drops the prefix, which gives two of its flags names that mean something else elsewhere. */
export const UNPREFIXED_DIFF_FLAGS = adjusted(
  { ...DIFF_FLAGS, flags: DIFF_FLAGS.flags.map((each) => ({ ...each, name: each.name.replace(/^diff-/, "") })) },
  {
    "diff-context": { sharedName: "diff-context" },
    "diff-filter": { sharedName: "diff-filter" },
    "diff-exit-status": { help: "Exit 2 for no changes and 3 for some." },
    "diff-run": { help: "Stop after printing the changes, as this command always does." },
    "diff-ui-alpha": { noEffect: "files are compared without ordering them" },
  },
);
