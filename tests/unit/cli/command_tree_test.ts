import assert from "node:assert/strict";
import { flagsOf } from "../../../lib/settings/command.ts";
import { acceptedFlags, parseCommandLine } from "../../../lib/cli/command_line.ts";
import { commandAt, COMMANDS, ROOT } from "../../../lib/settings/command_tree.ts";
import { longNames } from "../../../lib/settings/flag.ts";
import { helpText } from "../../../lib/cli/help.ts";
import { readYamlValue } from "../../../lib/yaml/read.ts";
import { fixturePath } from "../../support/paths.ts";
import { needsShared, sharedPath } from "../../support/shared.ts";

/** `-a` or `--app`, for every flag that the command takes. */
function spellings(command) {
  return acceptedFlags(command).flatMap((flag) => [`-${flag.short}`, ...longNames(flag).map((name) => `--${name}`)]);
}

Deno.test("every command, alias and flag of Carvel kapp is accepted", () => {
  const { global, commands } = readYamlValue(Deno.readTextFileSync(fixturePath("cli", "carvel_flags.yml")));
  for (const [pattern, flags] of Object.entries(commands)) {
    const [parents, children = [undefined]] = pattern.split(" ").map((word) => word.split("|"));
    const name = [parents[0], children[0]].filter(Boolean).join(" ");
    for (const parent of parents) {
      for (const child of children) assert.equal(commandAt([parent, child ?? ""]).name, name);
    }
    for (const entry of [...global, ...flags.flat()]) {
      const [long, short] = entry.split("/").reverse();
      const flag = acceptedFlags(commandAt(name.split(" "))).find((each) => longNames(each).includes(long));
      assert.ok(flag, `${name} lacks --${long}`);
      assert.equal(flag.short, short, `${name} --${long}`);
    }
  }
});

Deno.test("every flag in the specification is accepted by its commands", needsShared("compat", "cli.md"), () => {
  const text = Deno.readTextFileSync(sharedPath("compat", "cli.md"));
  const rows = (heading) =>
    text.split(/^#+ /m).find((section) => section.startsWith(heading)).split("\n")
      .filter((line) => /^\| [`…]/.test(line)).map((line) => line.split(" | "));
  const flagsIn = (cell) => [...cell.matchAll(/(?<=[`/])--?[a-zA-Z][a-z0-9-]*(?<!-)(?=[`/])/g)].map(([flag]) => flag);
  const set = (heading, keep = (_row) => true) => rows(heading).filter(keep).flatMap((row) => flagsIn(row[0]));
  const sets = {
    App: set("App and Group", (row) => row[1] !== "Group"),
    Group: set("App and Group", (row) => row[1] !== "App"),
    Deploy: [...set("Deploy"), ...set("Later releases")],
    Filter: set("Filters"),
    ...Object.fromEntries(["File", "Diff", "Apply", "Discovery"].map((name) => [name, set(`${name}\n`)])),
  };
  const global = set("Global").filter((flag) => !["-v", "--version"].includes(flag));

  let parent = "";
  let checked = 0;
  for (const line of text.split("## Flag syntax")[0].split("\n").filter((line) => /^\| [`…]/.test(line))) {
    const [, first, , setNames, own] = line.split("|");
    const word = /`([a-z-]+)/.exec(first)[1];
    if (!first.includes("…")) parent = word;
    const command = commandAt(first.includes("…") ? [parent, word] : [word]);
    const expected = [...global, ...flagsIn(own), ...(setNames.match(/[A-Z]\w+/g) ?? []).flatMap((name) => sets[name])]
      .map((flag) => command.name === "tools diff" ? flag.replace("--diff-", "--") : flag);
    if (own.includes("--delete-")) expected.push(...sets.Apply.map((flag) => flag.replace("--", "--delete-")));
    if (word === "logs") expected.push(...set("logs"));
    for (const flag of expected) assert.ok(spellings(command).includes(flag), `${command.name} lacks ${flag}`);
    checked += expected.length;
  }
  assert.ok(checked > 600, `only ${checked} flags were found in the specification`);
});

Deno.test("no command has two flags with one spelling", () => {
  for (const command of [ROOT, ...COMMANDS]) {
    const all = spellings(command).filter((spelling) => spelling !== "-undefined");
    assert.deepEqual(all.filter((spelling, index) => all.indexOf(spelling) !== index), [], command.name);
  }
});

Deno.test("every command's help has all of its flags, and an example that parses", () => {
  for (const command of COMMANDS) {
    const help = helpText(command);
    for (const { name } of flagsOf(command)) assert.ok(help.includes(`--${name}`));
    assert.ok(command.examples.length > 0 && command.examples.every((example) => help.includes(example)));
    for (const example of command.examples) {
      const line = parseCommandLine(/kapp ([^<>)]*)/.exec(example)[1].trim().split(" "));
      assert.ok(line.command.name.startsWith(command.name), example);
      assert.ok(line.command.operands || line.operands.length === 0, example);
    }
  }
});
