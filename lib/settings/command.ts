import type { Flag, FlagSet } from "./flag.ts";
import { DECORATED_GLOBAL_FLAGS, GLOBAL_FLAGS } from "./flags/global.ts";

export type Command = {
  /** The words after `kapp`, such as `app-change list`. Empty for the root. */
  name: string;
  /** Other spellings of the last word. */
  aliases?: readonly string[];
  summary: string;
  details?: string;
  examples: readonly string[];
  /** The words that it takes, as help shows them, and how many if that is fixed. */
  operands?: { usage: string; count?: number };
  flagSets?: readonly FlagSet[];
  /** It can change the cluster, so an interrupt waits for it to clean up. */
  writes?: boolean;
  /** `decorated` turns `--tty` on by default. `bare` output is for programs, and never decorated. */
  output?: "decorated" | "bare";
  /** It works whatever state `.kappconfig` is in, because it does not read it. */
  ignoresKappconfig?: boolean;
  /** Another command whose `.kappconfig` section also applies to this one. */
  alsoReads?: string;
  /** It only groups other commands, and does nothing itself. */
  group?: boolean;
};

export function wordsOf({ name }: Command): string[] {
  return name ? name.split(" ") : [];
}

/** `kapp app-change list`. */
export function fullName({ name }: Command): string {
  return `kapp ${name}`.trim();
}

export function ownFlags(command: Command): Flag[] {
  return (command.flagSets ?? []).flatMap(({ flags }) => flags);
}

export function globalFlags(command: Command): FlagSet {
  return command.output === "decorated" ? DECORATED_GLOBAL_FLAGS : GLOBAL_FLAGS;
}

/**
 * A command's own flags, then the global ones. A global flag loses its alias if the command has a flag of that name.
 */
export function flagsOf(command: Command): Flag[] {
  const own = ownFlags(command);
  const taken = (alias: string | undefined) => alias !== undefined && own.some(({ name }) => name === alias);
  return [
    ...own,
    ...globalFlags(command).flags.map((flag) => taken(flag.alias) ? { ...flag, alias: undefined } : flag),
  ];
}
