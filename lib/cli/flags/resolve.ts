import { inContext } from "../../resource/errors.ts";
import { type Flag, type FlagValue, sharedNames, variableName } from "./flag.ts";
import { parseValue } from "./values.ts";

export type Environment = Record<string, string | undefined>;

/** A flag's value, and where it came from. */
export type Choice = {
  value: FlagValue;
  origin: "flag" | "variable" | "file" | "default";
  /** The place, for people. */
  source: string;
  /** Set by a file outside any target that the user named, so it must not loosen a safeguard. */
  untrusted?: boolean;
};

/** One place where flags may be set. */
export type Layer = (flag: Flag) => Choice | undefined;

export function commandLineLayer(given: ReadonlyMap<string, FlagValue>): Layer {
  return ({ name }) => {
    const value = given.get(name);
    return value === undefined ? undefined : { value, origin: "flag", source: `--${name}` };
  };
}

/** An empty variable is an unset one, which is how CI systems pass what was left blank. */
export function variableLayer(env: Environment): Layer {
  return (flag) => {
    const source = sharedNames(flag).map(variableName).find((name) => env[name]);
    if (!source) return undefined;
    const text = env[source]!;
    try {
      return { value: parseValue(flag, text), origin: "variable", source };
    } catch (error) {
      throw inContext(`invalid value ${JSON.stringify(text)} for ${source}`, error);
    }
  };
}

/** The first layer that sets a flag wins. Asking for a flag that the command lacks is a bug, and throws. */
export class Flags {
  readonly #choices = new Map<string, Choice>();

  constructor(readonly declared: readonly Flag[], layers: readonly Layer[]) {
    for (const flag of declared) {
      const choice = firstChoice(flag, layers);
      if (choice) this.#choices.set(flag.name, choice);
    }
    const compat = this.#choices.get("compat");
    for (const flag of declared) {
      if (!this.#choices.has(flag.name)) this.#choices.set(flag.name, defaultChoice(flag, compat));
    }
  }

  has(name: string): boolean {
    return this.#choices.has(name);
  }

  choice(name: string): Choice {
    const choice = this.#choices.get(name);
    if (!choice) throw new Error(`The command has no flag --${name}`);
    return choice;
  }

  isSet(name: string): boolean {
    return this.choice(name).origin !== "default";
  }

  bool(name: string): boolean {
    return this.choice(name).value as boolean;
  }

  string(name: string): string {
    return this.choice(name).value as string;
  }

  number(name: string): number {
    return this.choice(name).value as number;
  }

  list(name: string): string[] {
    return [...this.choice(name).value as string[]];
  }
}

function firstChoice(flag: Flag, layers: readonly Layer[]): Choice | undefined {
  for (const layer of layers) {
    const choice = layer(flag);
    if (choice && !(flag.emptyIsUnset && choice.value === "")) return choice;
  }
}

function defaultChoice(flag: Flag, compat: Choice | undefined): Choice {
  // Otherwise `compat: true` would be a way for a cloned repository to turn on a dangerous flag.
  const barred = compat?.untrusted && flag.trust === "named-target";
  return compat?.value && flag.compat !== undefined && !barred
    ? { value: flag.compat, origin: "default", source: "default under --compat" }
    : { value: flag.default, origin: "default", source: "default" };
}
