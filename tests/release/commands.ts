// Learns a program's commands and flags from `help`, `config schema` and `config show`.
import type { TestContext } from "../support/cluster.ts";
import { fixturePath } from "../support/paths.ts";
import { type Facts, note } from "./facts.ts";
import { type Program, rowsOf, type Runner, runner } from "./program.ts";

type Flag = { name: string; type: string; short?: string; alias?: string; choices: string[]; defaults: string[] };
type Command = { name: string; aliases: string[]; children: string[]; flags: Flag[] };

const SAMPLES: Record<string, string> = { bool: "true", int: "1", float: "1", duration: "1s" };

/** `config show` obeys these variables as well as reporting them. */
const OBEYED: Record<string, string> = { column: "name,source", kappconfig: "targets.yml" };

/**
 * A flag's facts are headings, such as `--file is -f`, over the commands for which they hold. With `released`, only
 * the variables of the flags that it has are tried, since nothing here knows what values a later flag takes.
 */
export async function commandFacts(t: TestContext, program: Program, released?: Facts): Promise<Facts> {
  const kapp = runner(t, program);
  const facts: Facts = {};
  const commands = await commandsFrom(kapp, "");
  for (const { name: command, aliases, flags } of commands) {
    note(facts, "commands", [command, ...aliases.map((alias) => `${command}, also ${alias}`)].filter(Boolean));
    for (const { name, type, short, alias, choices, defaults } of flags) {
      const all = [`has type ${type}`, short && `is -${short}`, alias && `is --${alias}`, ...defaults];
      for (const fact of [...all, ...choices.map((choice) => `takes ${choice}`)]) {
        if (fact) note(facts, `--${name} ${fact}`, [command || "kapp"]);
      }
    }
  }

  const tried = (flags: Flag[]) =>
    flags.filter(({ name, type }) => !released || released[`--${name} has type ${type}`]);
  const variables = (flags: Flag[], key: "name" | "alias") =>
    Object.fromEntries(
      tried(flags).flatMap((flag) => {
        const value = OBEYED[flag.name] ?? flag.choices[0] ?? SAMPLES[flag.type] ?? "x";
        return flag[key] ? [[`KAPP_${flag[key].toUpperCase().replaceAll("-", "_")}`, value]] : [];
      }),
    );
  async function noteVariables(command: string, env: Record<string, string>) {
    for (
      const { name, source } of rowsOf(await kapp(`config show ${command}`, { env: { ...env, KAPP_JSON: "true" } }))
    ) {
      if (source.startsWith("KAPP_")) note(facts, `--${name} reads ${source}`, [command]);
    }
  }
  t.write(OBEYED.kappconfig, "targets: {x: {}}");
  const leaves = commands.filter(({ children }) => children.length === 0);
  // A flag may read the variable that is named after another command's flag, so all are set.
  const everyFlag = leaves.flatMap(({ flags }) => flags);
  await Promise.all([
    ...leaves.map(({ name }) => noteVariables(name, variables(everyFlag, "name"))),
    noteVariables("deploy", variables(everyFlag, "alias")),
  ]);
  return { ...facts, ...await kappconfigFacts(kapp) };
}

async function commandsFrom(kapp: Runner, name: string): Promise<Command[]> {
  const { stdout } = await kapp(`help ${name}`);
  const section = (title: string) => stdout.split("\n\n").find((text) => text.startsWith(`${title}:\n`)) ?? "";
  const children = [...section("Commands").matchAll(/^ {2}(\S+)/gm)].map(([, word]) => `${name} ${word}`.trim());
  const aliases = section("Aliases").split(/[\s,]+/).slice(1);
  const below = await Promise.all(children.map((child) => commandsFrom(kapp, child)));
  return [{ name, aliases, children, flags: flagsIn(stdout) }, ...below.flat()];
}

function flagsIn(help: string): Flag[] {
  const entries = help.matchAll(/^ {2}(?:-(\w),| {3}) --(\S+)(?: (\w+))?(.*(?:\n {7,}.*)*)/gm);
  return [...entries].map(([, short, name, type = "bool", wrapped]) => {
    const text = wrapped.replace(/\s+/g, " ");
    const [, standard = "nothing"] = /\(default ([^;)]+)/.exec(text) ?? [];
    const [, compat] = /[(;] ?([^(;]+) under --compat\)$/.exec(text) ?? [];
    return {
      name,
      type,
      short,
      alias: /Also --([\w-]+)\./.exec(text)?.[1],
      choices: /(?:One|Any) of ([\w, -]+)\./.exec(text)?.[1].split(", ") ?? [],
      defaults: [`defaults to ${standard}`, ...compat ? [`defaults under --compat to ${compat}`] : []],
    };
  });
}

/** The keys of each section, and what the stored files mean. */
async function kappconfigFacts(kapp: Runner): Promise<Facts> {
  const facts: Facts = {};
  const schema = JSON.parse((await kapp("config schema")).stdout);
  const sections = { "top": schema, "target": schema.properties.targets.additionalProperties, ...schema.definitions };
  for (const [section, { properties }] of Object.entries<{ properties: object }>(sections)) {
    for (const key of Object.keys(properties)) note(facts, `.kappconfig has the key ${key}`, [section]);
  }
  const readings = [["release", "starter.kappconfig"], ["cli", "kappconfig.yml --target production"]];
  for (const [folder, words] of readings) {
    const cwd = fixturePath(folder);
    const rows = rowsOf(
      await kapp(`config show --json --kappconfig ${words}`, { cwd, env: { KAPP_NAMESPACE: undefined } }),
    );
    const set = rows.filter(({ source }) => !/^(default|--)/.test(source));
    note(
      facts,
      `.kappconfig ${words} sets`,
      set.map(({ name, value }) => `${name}=${value.replaceAll(`${cwd}/`, "")}`),
    );
  }
  return facts;
}
