import { COMPAT_SETTINGS, DEPLOY_DEFAULTS, type DeploySettings } from "../../plan/settings.ts";

/** A `list` splits each value at commas; a `repeated` flag keeps each value whole. Durations are milliseconds. */
export type FlagType = "bool" | "string" | "int" | "float" | "duration" | "list" | "repeated";
export type FlagValue = boolean | string | number | readonly string[];

/** One declaration serves the parser, the variables, `.kappconfig`, its schema, help, completion and the manual. */
export type Flag = {
  name: string;
  type: FlagType;
  help: string;
  default: FlagValue;
  short?: string;
  /** Another long name. */
  alias?: string;
  /** The default under `--compat`. */
  compat?: FlagValue;
  /** The engine setting that takes the value as it is. */
  setting?: keyof DeploySettings;
  /** The values allowed, for a string or for each item of a list. */
  choices?: readonly string[];
  /** What an unknown choice is called in its error. */
  choiceNoun?: string;
  min?: number;
  max?: number;
  /** A duration that, as in kubectl, may also be a number of seconds. */
  bareSeconds?: boolean;
  /** A path, which in a `.kappconfig` is relative to that file. `source` also allows `-` and URLs. */
  path?: "source" | "local";
  /** Where a `.kappconfig` may set it, if not everywhere. */
  trust?: "named-file" | "named-target" | "never";
  /** The value is never printed. */
  secret?: boolean;
  /** An empty value leaves the choice to the next place that has one. */
  emptyIsUnset?: boolean;
  /** The name of its variable and its top-level key, where `name` means something else to other commands. */
  sharedName?: string;
  /** Why the flag, accepted for the sake of existing scripts, does nothing here. */
  noEffect?: string;
};

export type FlagSet = { title: string; flags: readonly Flag[] };

type Details = Partial<Flag> & { help: string };

const ZERO: Record<FlagType, FlagValue> = {
  bool: false,
  string: "",
  int: 0,
  float: 0,
  duration: 0,
  list: [],
  repeated: [],
};

/** Declares a flag. One that names a `setting` takes both of its defaults from the engine. */
export function flag(name: string, type: FlagType, details: Details): Flag {
  const { setting } = details;
  const compat: Partial<DeploySettings> = COMPAT_SETTINGS;
  return {
    name,
    type,
    default: (setting && DEPLOY_DEFAULTS[setting] as FlagValue | undefined) ?? ZERO[type],
    compat: setting && compat[setting] as FlagValue | undefined,
    trust: name.startsWith("dangerous-") ? "named-target" : undefined,
    ...details,
  };
}

/** A copy of a set in which the named flags are changed, or left out for `null`. */
export function adjusted(set: FlagSet, changes: Record<string, Partial<Flag> | null>): FlagSet {
  const kept = set.flags.filter(({ name }) => changes[name] !== null);
  return { ...set, flags: kept.map((original) => ({ ...original, ...changes[original.name] })) };
}

/** A copy of a set with only the named flags. */
export function narrowed(set: FlagSet, names: readonly string[]): FlagSet {
  return { ...set, flags: set.flags.filter(({ name }) => names.includes(name)) };
}

export function longNames({ name, alias }: Flag): string[] {
  return alias ? [name, alias] : [name];
}

/** The names under which a flag is set for all commands at once. */
export function sharedNames(flag: Flag): string[] {
  return flag.sharedName ? [flag.sharedName] : longNames(flag);
}

export function variableName(name: string): string {
  return `KAPP_${name.toUpperCase().replaceAll("-", "_")}`;
}

/** The flags that belong to one command alone. */
export function ownSet(...flags: Flag[]): FlagSet {
  return { title: "Flags", flags };
}
