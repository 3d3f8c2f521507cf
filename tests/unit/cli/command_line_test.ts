import assert from "node:assert/strict";
import * as fc from "fast-check";
import { flagsOf, wordsOf } from "../../../lib/settings/command.ts";
import { parseCommandLine } from "../../../lib/cli/command_line.ts";
import { COMMANDS } from "../../../lib/settings/command_tree.ts";
import { formatValue } from "../../../lib/settings/values.ts";
import { InputError } from "../../../lib/base/errors.ts";

const readings = [
  ["deploy -ashop -f=a.yml -yc --wait=0", "deploy", {
    app: "shop",
    file: ["a.yml"],
    yes: true,
    "diff-changes": true,
    wait: false,
  }],
  ["-y -a shop d -f-", "deploy", { yes: true, app: "shop", file: ["-"] }],
  ["deploy -yc=false", "deploy", { yes: true, "diff-changes": false }],
  ["deploy -ya shop", "deploy", { yes: true, app: "shop" }],
  ["deploy -a=", "deploy", { app: "" }],
  ["deploy --app --yes", "deploy", { app: "--yes" }],
  ['deploy -f a,b -f "c,d" --file= -f e,', "deploy", { file: ["a", "b", "c,d", "e", ""] }],
  ["deploy -f a\nb\n", "deploy", { file: ["a", "b"] }],
  ["deploy --diff-context=-0x10 --apply-concurrency 010", "deploy", { "diff-context": -16, "apply-concurrency": 8 }],
  ["deploy --wait-timeout 1h2m0.5s --request-timeout 30", "deploy", {
    "wait-timeout": 3720500,
    "request-timeout": 30000,
  }],
  ["-c deploy", "deploy", { "diff-changes": true }],
  ["--tty version", "version", { tty: true }],
  ["-c deploy logs", "logs", { "container-name": ["deploy"] }],
  ["-f logs deploy", "deploy", { file: ["logs"] }],
  ["-a deploy delete", "delete", { app: ["deploy"] }],
  ["-a delete deploy", "deploy", { app: "delete" }],
  ["ac -a list gc", "app-change garbage-collect", { app: "list" }],
  ["l", "list", {}],
  ["delete -a label:a=1,b=2 -a c", "delete", { app: ["label:a=1,b=2", "c"] }],
  ["list --context prod", "list", { "kubeconfig-context": "prod" }],
  ["tools diff --context 5", "tools diff", { context: 5 }],
  ["deploy --wait false", "deploy", { wait: true }, ["false"]],
  ["apply -- --yes", "apply", {}, ["--yes"]],
  ["-- deploy", "", {}, ["deploy"]],
];
for (const [line, name, given, operands = []] of readings) {
  Deno.test(`parseCommandLine() reads ${JSON.stringify(line)}`, () => {
    const parsed = parseCommandLine(line.split(" "));
    assert.deepEqual([parsed.command.name, Object.fromEntries(parsed.given), parsed.operands], [name, given, operands]);
  });
}

const mistakes = [
  ["version --nope", "unknown flag: --nope"],
  ["--nope version", "unknown flag: --nope"],
  ["deploy --version", "unknown flag: --version"],
  ["deploy -yZc", "unknown shorthand flag: 'Z' in -Zc"],
  ["deploy --app", "flag needs an argument: --app"],
  ["deploy -a", "flag needs an argument: 'a' in -a"],
  ["deploy ---wait", "bad flag syntax: ---wait"],
  ["deploy --no-wait", "unknown flag: --no-wait"],
  ["deploy -y=no", 'invalid argument "no" for "-y, --yes" flag: strconv.ParseBool: parsing "no": invalid syntax'],
  ["deploy --wait-timeout 30", 'time: missing unit in duration "30"'],
  ["deploy --diff-context 08", 'strconv.ParseInt: parsing "08": invalid syntax'],
  ["deploy --diff-context 9223372036854775808", "value out of range"],
  ["deploy --kube-api-qps=", 'strconv.ParseFloat: parsing "": invalid syntax'],
  ["deploy --apply-concurrency 0", "must be at least 1"],
  ["ac gc --max -1", "must be at least 0"],
  ["ui --port 65536", "must be at most 65535"],
  ["deploy --validate loose", "must be one of strict, warn, ignore"],
  ["deploy --preflight Nope", 'unknown preflight check "Nope" specified'],
  ['deploy -f a"b', 'bare " in non-quoted-field'],
  ['deploy -f "a', 'extraneous or missing " in quoted-field'],
];
for (const [line, ending] of mistakes) {
  Deno.test(`parseCommandLine() refuses ${JSON.stringify(line)}`, () => {
    assert.throws(
      () => parseCommandLine(line.split(" ")),
      (error) => error instanceof InputError && error.message.endsWith(ending),
    );
  });
}

Deno.test("parseCommandLine() warns of a second app only where one is taken", () => {
  const line = parseCommandLine(["deploy", "-a", "one", "-a", "two"]);
  assert.equal(line.given.get("app"), "two");
  assert.match(line.warnings.join(), /using 'two'/);
  assert.deepEqual(parseCommandLine(["delete", "-a", "one", "-a", "two"]).warnings, []);
});

const awkwardText = fc.oneof(fc.string(), fc.constantFrom("deploy", "list", "--", "-y", "a,b", '"', "=", "", "é\n"));

function valuesOf({ type, choices, min = -99, max = 9999 }) {
  const text = choices ? fc.constantFrom(...choices) : awkwardText;
  const number = fc.integer({ min, max });
  const lists = { list: fc.array(text, { maxLength: 3 }), repeated: fc.tuple(text) };
  return { bool: fc.boolean(), int: number, float: number, duration: number, string: text, ...lists }[type];
}

/** Each way to write the flag with that value. */
function waysToWrite(flag, value) {
  const text = flag.type === "repeated" ? value[0] : formatValue(flag, value);
  const names = [`--${flag.name}`, flag.alias && `--${flag.alias}`, flag.short && `-${flag.short}`].filter(Boolean);
  const ways = names.map((name) => [`${name}=${text}`]);
  if (flag.type === "bool") return value ? [...ways, ...names.map((name) => [name])] : ways;
  if (flag.short && /^[^=]/.test(text)) ways.push([`-${flag.short}${text}`]);
  return [...ways, ...names.map((name) => [name, text])];
}

Deno.test("any flags, in any spelling and on any side of the command's words, are read back", async () => {
  const lines = fc.constantFrom(...COMMANDS.filter(({ group }) => !group)).chain((command) => {
    const use = fc.constantFrom(...flagsOf(command)).chain((flag) =>
      fc.record({
        flag: fc.constant(flag),
        value: valuesOf(flag),
        way: fc.nat(),
        slot: fc.nat(wordsOf(command).length),
      })
    );
    return fc.tuple(fc.constant(command), fc.array(use, { maxLength: 6 }));
  });
  const property = fc.property(lines, ([command, uses]) => {
    const args = [];
    const expected = new Map();
    for (const [slot, word] of [...wordsOf(command), undefined].entries()) {
      for (const { flag, value, way } of uses.filter((use) => use.slot === slot)) {
        const ways = waysToWrite(flag, value);
        args.push(...ways[way % ways.length]);
        expected.set(flag.name, Array.isArray(value) ? [...expected.get(flag.name) ?? [], ...value] : value);
      }
      if (word) args.push(word);
    }
    const line = parseCommandLine(args);
    assert.deepEqual([line.command.name, line.operands, line.given], [command.name, [], expected], String(args));
  });
  await fc.assert(property, { seed: 41, numRuns: 600 });
});

Deno.test("any words at all are either read or refused as bad input", async () => {
  const word = fc.oneof(
    awkwardText,
    fc.constantFrom("-f", "--wait=", "-ya", "tools", "diff", "--__proto__", "-=", "-"),
  );
  const property = fc.property(fc.array(word, { maxLength: 6 }), (args) => {
    try {
      assert.ok(parseCommandLine(args).command);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
  });
  await fc.assert(property, { seed: 42, numRuns: 500 });
});
