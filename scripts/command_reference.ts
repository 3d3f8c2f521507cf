/** Writes docs/commands.md from the flag tables. With `--check` it only fails if the page is stale. */
import { type Command, fullName } from "../lib/settings/command.ts";
import { COMMANDS } from "../lib/settings/command_tree.ts";
import { explain, type Flag, type FlagSet } from "../lib/settings/flag.ts";
import { GLOBAL_FLAGS } from "../lib/settings/flags/global.ts";
import { formatValue } from "../lib/settings/values.ts";
import { usage } from "../lib/cli/help.ts";

const PAGE = new URL("../docs/commands.md", import.meta.url);

const INTRODUCTION = `# Commands

This page is written by \`deno task docs\` from the tables that the parser uses. \`kapp help COMMAND\` prints the same
facts. A flag can also be set by a variable or in [.kappconfig](kappconfig.md).`;

const SYNTAX = `## Flag syntax

| Kind | How to write it |
| --- | --- |
| Any | Flags may stand before, between or after the command's words. \`--\` ends them. Names cannot be abbreviated. |
| With a value | \`--app shop\`, \`--app=shop\`, \`-a shop\` or \`-ashop\`. If it is repeated, the last value wins. |
| bool | \`--wait\` or \`--wait=false\`, but not \`--wait false\`. Short ones combine, as in \`-yc\`. |
| list | Repeat the flag or separate items by commas. An item that holds a comma goes in double quotes: \`-f '"a,b.yml"'\`. |
| repeated | Repeat the flag. Commas are part of the value. |
| duration | Numbers with units, such as \`90s\` or \`1h30m\`. The units are \`ns\`, \`us\`, \`ms\`, \`s\`, \`m\` and \`h\`. |

## Exit codes

| Code | Meaning |
| --- | --- |
| 0 | Success, including \`delete\` of an app that does not exist. |
| 1 | Any error, a declined prompt, or an unhealthy app in \`status\`. |
| 2 | No changes, under an exit-status flag or from \`drift\`. |
| 3 | Changes are pending or were applied, under an exit-status flag, or \`drift\` found some. |
| 129, 130, 143 | Stopped by SIGHUP, SIGINT or SIGTERM, after recording the change and freeing the lock. A further SIGINT or SIGTERM exits at once. |`;

const RUNNABLE = COMMANDS.filter(({ group }) => !group);

/** The first set that has a title is described once under it. Others of that title are variations. */
const SHARED = new Map<string, FlagSet>();
for (const set of [GLOBAL_FLAGS, ...RUNNABLE.flatMap(({ flagSets = [] }) => flagSets)]) {
  if (set.title !== "Flags" && !SHARED.has(set.title)) SHARED.set(set.title, set);
}

function code(text: string): string {
  return text && `\`${text}\``;
}

function link(title: string, text = title): string {
  return `[${text}](#${title.toLowerCase().replaceAll(" ", "-")})`;
}

function table(header: string[], rows: string[][]): string {
  return [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function flagRow(flag: Flag): string[] {
  const standard = flag.default ? code(formatValue(flag, flag.default)) : "";
  const compat = flag.compat === undefined ? "" : `${code(formatValue(flag, flag.compat))} under \`--compat\``;
  return [
    [flag.short && `-${flag.short}`, `--${flag.name}`].filter((it) => it !== undefined).map(code).join(", "),
    flag.type,
    [standard, compat].filter(Boolean).join("; "),
    explain(flag).replace(/(?<=^|\s)(--[a-z0-9-]+|\*)/g, code),
  ];
}

function flagTable(flags: readonly Flag[]): string {
  return flags.length > 0 ? table(["Flag", "Type", "Default", "Effect"], flags.map(flagRow)) : "";
}

/** The flags of a set that its shared table does not describe. */
function particular({ title, flags }: FlagSet): Flag[] {
  const shared = SHARED.get(title)?.flags.map((flag) => String(flagRow(flag))) ?? [];
  return flags.filter((flag) => !shared.includes(String(flagRow(flag))));
}

/** Points to the shared table of a set, and says which of its flags are meant. */
function reference(set: FlagSet): string[] {
  const shared = SHARED.get(set.title);
  if (!shared) return [];
  const [taken, left] = [true, false].map((wanted) =>
    shared.flags.filter(({ name }) => set.flags.some((flag) => flag.name === name) === wanted)
      .map(({ name }) => code(`--${name}`))
  );
  if (taken.length === 0) return [];
  const limit = left.length < taken.length ? `without ${left.join(", ")}` : `only ${taken.join(", ")}`;
  return [left.length === 0 ? link(set.title) : `${link(set.title)} (${limit})`];
}

function commandSection(command: Command): string[] {
  const sets = command.flagSets ?? [];
  const decorated = command.output === "decorated" ? " (`--tty` is on by default)" : "";
  return [
    `## ${fullName(command)}`,
    [`${command.summary}.`, command.details, `Usage: ${code(usage(command))}.`].filter(Boolean).join(" "),
    `\`\`\`sh\n${command.examples.join("\n")}\n\`\`\``,
    flagTable(sets.flatMap(particular)),
    `It takes the ${[...sets.flatMap(reference), link(GLOBAL_FLAGS.title) + decorated].join(", ")}.`,
  ];
}

function page(): string {
  const overview = COMMANDS.map((command) => [
    command.group ? code(command.name) : link(fullName(command), code(command.name)),
    (command.aliases ?? []).map(code).join(", "),
    `${command.summary}.`,
  ]);
  const parts = [
    INTRODUCTION,
    table(["Command", "Aliases", "Purpose"], overview),
    SYNTAX,
    ...RUNNABLE.flatMap(commandSection),
    ...[...SHARED.values()].flatMap(({ title, flags }) => [`## ${title}`, flagTable(flags)]),
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}

if (!Deno.args.includes("--check")) Deno.writeTextFileSync(PAGE, page());
else if (Deno.readTextFileSync(PAGE).replaceAll("\r\n", "\n") !== page()) {
  console.error("docs/commands.md is stale. Run: deno task docs");
  Deno.exit(1);
}
