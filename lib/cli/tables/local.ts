import type { Command } from "../command.ts";
import { SHOW_DIFF_FLAGS, UNPREFIXED_DIFF_FLAGS } from "../flags/diff_flags.ts";
import { adjusted, flag, ownSet } from "../flags/flag.ts";
import { FILE_FLAGS, FILTER_FLAGS, SORTED_FILE_FLAGS } from "../flags/selection_flags.ts";
import { DEPLOY_SETS } from "./changing.ts";

/** The commands that concern files, settings and kapp itself rather than one app. */
export const LOCAL_COMMANDS: readonly Command[] = [
  {
    name: "show",
    summary: "Print a saved plan, without a cluster",
    examples: ["kapp show shop.plan --diff-changes", "kapp show shop.plan --diff-format markdown"],
    operands: { usage: "FILE", count: 1 },
    flagSets: [SHOW_DIFF_FLAGS],
    output: "decorated",
    load: async () => (await import("../commands/saved_plan.ts")).runShow,
  },
  { name: "config", summary: "Create and examine .kappconfig", examples: ["kapp config show"] },
  {
    name: "config show",
    summary: "Print each flag's effective value and where it came from",
    details: "Describes deploy, unless another command is named.",
    examples: ["kapp config show", "kapp config show delete"],
    operands: { usage: "[COMMAND...]" },
    flagSets: DEPLOY_SETS,
    ignoresKappconfig: true,
    load: async () => (await import("../commands/config.ts")).runConfigShow,
  },
  {
    name: "config init",
    summary: "Write a starter .kappconfig in the working directory",
    examples: ["kapp config init -a shop -f k8s"],
    flagSets: [ownSet(
      flag("app", "string", { short: "a", help: "The app's name. Defaults to the directory's." }),
      flag("file", "list", { short: "f", path: "source", default: ["k8s"], help: "Where the manifests are." }),
    )],
    ignoresKappconfig: true,
    load: async () => (await import("../commands/config.ts")).runConfigInit,
  },
  {
    name: "config schema",
    summary: "Print a JSON Schema of .kappconfig, for editors",
    examples: ["kapp config schema > kappconfig.schema.json"],
    output: "bare",
    ignoresKappconfig: true,
    load: async () => (await import("../commands/config.ts")).runConfigSchema,
  },
  { name: "tools", aliases: ["t"], summary: "Examine manifests and labels", examples: ["kapp tools inspect -f k8s/"] },
  {
    name: "tools inspect",
    aliases: ["i"],
    summary: "List the resources in files, without a cluster",
    examples: ["kapp tools inspect -f k8s/"],
    flagSets: [ownSet(flag("raw", "bool", { help: "Print the resources as YAML." })), SORTED_FILE_FLAGS, FILTER_FLAGS],
    load: async () => (await import("../commands/tools_inspect.ts")).runToolsInspect,
  },
  {
    name: "tools diff",
    summary: "Compare two sets of files, without a cluster",
    details: "--file is the new side and --file2 the old one.",
    examples: ["kapp tools diff -f k8s/ --file2 old/ --changes"],
    flagSets: [
      ownSet(flag("file2", "list", { path: "source", help: "The old side, given as for --file." })),
      FILE_FLAGS,
      UNPREFIXED_DIFF_FLAGS,
    ],
    load: async () => (await import("../commands/tools_diff.ts")).runToolsDiff,
  },
  {
    name: "tools list-labels",
    aliases: ["ls-labels"],
    summary: "Count the labels of all resources in the cluster",
    examples: ["kapp tools list-labels --values"],
    flagSets: [
      ownSet(
        flag("accessor", "string", { default: "labels", help: "What to count: labels, annotations or ownerrefs." }),
        flag("values", "bool", { help: "Count each value apart." }),
      ),
      adjusted(FILE_FLAGS, { file: { noEffect: "labels are counted in the cluster" } }),
    ],
    load: async () => (await import("../commands/list_labels.ts")).runListLabels,
  },
  {
    name: "deploy-config",
    summary: "Print the built-in rules as a Config document",
    examples: ["kapp deploy-config"],
    ignoresKappconfig: true,
    load: async () => (await import("../commands/deploy_config.ts")).runDeployConfig,
  },
  {
    name: "version",
    summary: "Print the version",
    details: "The first line is the Carvel kapp release that this one matches. The second is its own version.",
    examples: ["kapp version"],
    ignoresKappconfig: true,
    load: async () => (await import("../commands/version.ts")).runVersion,
  },
  {
    name: "completion",
    summary: "Print a completion script for bash, zsh, fish or powershell",
    details: "The script completes commands, flags, app names, contexts and targets.",
    examples: ["source <(kapp completion bash)", "kapp completion fish > kapp.fish"],
    operands: { usage: "SHELL", count: 1 },
    output: "bare",
    ignoresKappconfig: true,
    load: async () => (await import("../completion/scripts.ts")).runCompletion,
  },
  {
    name: "help",
    summary: "Print a command's help",
    examples: ["kapp help app-change list"],
    operands: { usage: "[COMMAND...]" },
    output: "bare",
    ignoresKappconfig: true,
    load: async () => (await import("../help.ts")).runHelp,
  },
];
