import { InputError } from "../base/errors.ts";
import { type Command, fullName, globalFlags, wordsOf } from "../settings/command.ts";
import { childrenOf, commandAt, lastWord, ROOT } from "../settings/command_tree.ts";
import { explain, type Flag, type FlagSet } from "../settings/flag.ts";
import { HELP_FLAG, VERSION_FLAG } from "../settings/flags/global.ts";
import { formatValue } from "../settings/values.ts";
import type { Invocation } from "./invocation.ts";

const WIDTH = 110;
const TERM_WIDTH = 40;

export function runHelp({ line, output }: Invocation): void {
  output.block(helpText(namedCommand(line.operands)));
}

/** The command that all of `words` name. */
export function namedCommand(words: readonly string[]): Command {
  const command = commandAt(words);
  if (wordsOf(command).length === words.length) return command;
  throw new InputError(`Unknown command '${words.join(" ")}'`, { hint: "'kapp help' lists the commands." });
}

export function helpText(command: Command): string {
  const global = globalFlags(command);
  const extra = command === ROOT ? [HELP_FLAG, VERSION_FLAG] : [HELP_FLAG];
  const sets: FlagSet[] = [...command.flagSets ?? [], { ...global, flags: [...global.flags, ...extra] }];
  const paragraphs = [
    `${command.summary}.`,
    wrap(command.details ?? "", WIDTH).join("\n"),
    section("Usage", [usage(command)]),
    section("Aliases", command.aliases ? [command.aliases.join(", ")] : []),
    section("Examples", command.examples),
    section("Commands", definitions(childrenOf(command).map((child) => [lastWord(child), child.summary]))),
    ...sets.map(({ title, flags }) => section(title, definitions(flags.map(flagEntry)))),
    "A flag can also be set by its variable (KAPP_WAIT_TIMEOUT for --wait-timeout) or in .kappconfig.",
  ];
  return `${paragraphs.filter(Boolean).join("\n\n")}\n`;
}

export function usage(command: Command): string {
  return [fullName(command), command.group ? "COMMAND" : command.operands?.usage, "[flags]"].filter(Boolean).join(" ");
}

function flagEntry(flag: Flag): [string, string] {
  const term = `${flag.short ? `-${flag.short},` : "   "} --${flag.name}${flag.type === "bool" ? "" : ` ${flag.type}`}`;
  const standard = flag.default ? formatValue(flag, flag.default) : "";
  const defaults = [
    standard && `default ${standard}`,
    flag.compat !== undefined && `${formatValue(flag, flag.compat)} under --compat`,
  ].filter(Boolean).join("; ");
  return [term, defaults ? `${explain(flag)} (${defaults})` : explain(flag)];
}

function section(title: string, lines: readonly string[]): string {
  return lines.length === 0 ? "" : [`${title}:`, ...lines.map((line) => `  ${line}`)].join("\n");
}

/** Two columns. A term that is too long for the first has a line to itself. */
function definitions(entries: [term: string, text: string][]): string[] {
  const width = Math.min(TERM_WIDTH, Math.max(...entries.map(([term]) => term.length)) + 2);
  return entries.flatMap(([term, text]) => {
    const [first, ...rest] = wrap(text, WIDTH - width).map((line) => " ".repeat(width) + line);
    return term.length + 2 > width ? [term, first, ...rest] : [term + first.slice(term.length), ...rest];
  });
}

function wrap(text: string, width: number): string[] {
  return text.match(new RegExp(`\\S.{0,${width - 1}}(?=\\s|$)|\\S+`, "g")) ?? [];
}
