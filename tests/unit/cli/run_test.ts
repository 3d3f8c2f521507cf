import assert from "node:assert/strict";
import { fixturePath } from "../../support/paths.ts";
import { runInProcess } from "./in_process.ts";

const KAPPCONFIG = fixturePath("cli", "kappconfig.yml");
const VERSION = /^kapp version \d+\.\d+\.\d+\nkapp-deno \S+\n/;

const kapp = (line, options) => runInProcess(line.split(" ").filter(Boolean), options);

Deno.test("version prints two lines, and is decorated only when asked or on a terminal", async () => {
  const rest = async (line, options) => (await kapp(line, options)).stdout.replace(VERSION, "<version>");
  assert.equal(await rest("version", { env: { KAPP_VERSION: "v1.2", KAPP_HELP: "1" } }), "<version>");
  assert.equal(await rest("version", { terminal: true }), "<version>\nSucceeded\n");
  for (const line of ["--tty version", "-v", "--version --json"]) {
    assert.equal(await rest(line), "<version>\nSucceeded\n");
  }
  assert.deepEqual(JSON.parse((await kapp("version", { env: { KAPP_JSON: "1" } })).stdout).Lines, ["Succeeded"]);
});

const errors = [
  ["", "Invalid command - see available commands/subcommands above"],
  ["frobnicate", "Invalid command - see available commands/subcommands above"],
  ["tools", "Use one of available subcommands: diff, inspect, list-labels"],
  ["app-change bogus", "Use one of available subcommands: garbage-collect, list"],
  ["version extra", "command 'kapp version' does not accept extra arguments 'extra'"],
  ["version --json --nope", "unknown flag: --nope"],
  ["completion", "accepts 1 arg(s), received 0"],
  ["completion tcsh", 'invalid argument "tcsh" for "kapp completion"'],
  ["config show delete --patch", "'kapp delete' has no flag --patch"],
  ["list --kappconfig absent", "Reading absent: no such file or directory"],
  ["show absent.plan", "Reading plan 'absent.plan': no such file or directory"],
  ["logs -a a --lines=-1", "Expected --lines to be greater than zero since --follow is not specified"],
  ["rollback -a a --to=", "Expected --to to name a change"],
  ["ag deploy -d x", "Expected group name to be non-empty"],
  ["ag deploy -g x", "Reading directory '': open : no such file or directory"],
  ["ac ls --after 2002-01-01 --before 2001-01-01", "After time 2002-01-01 should be less than before time 2001-01-01"],
  [
    "ac ls --after 2001-02-30",
    "unrecognized time format 2001-02-30, supported formats: [2006-01-02T15:04:05Z07:00 2006-01-02]",
  ],
];
for (const [line, message] of errors) {
  Deno.test(`kapp ${line} fails`, async () => {
    const { code, stderr } = await kapp(line);
    assert.deepEqual([code, stderr], [1, `kapp: Error: ${message}\n`]);
  });
}

Deno.test("with --json an error is part of the document, even one in a variable", async () => {
  for (
    const [line, env] of [["version extra --json"], ["list --json", { KAPP_DEBUG: "x" }], [
      "list --json --progress json",
    ]]
  ) {
    const { code, stdout, stderr } = await kapp(line, { env });
    assert.deepEqual([code, stderr], [1, ""]);
    assert.match(JSON.parse(stdout).Lines[0], /^kapp: Error: /);
  }
});

Deno.test("--help ends in Succeeded, but help and what programs read do not", async () => {
  assert.match((await kapp("deploy --help")).stdout, /kapp deploy \[flags\].*Succeeded\n$/s);
  for (const line of ["help ac ls", "completion zsh", "config schema"]) {
    const { code, stdout } = await kapp(line, { terminal: true });
    assert.ok(code === 0 && stdout.length > 0 && !stdout.includes("Succeeded"), line);
  }
});

Deno.test("a flag that does nothing says so", async () => {
  const { code, stderr } = await kapp("version --profile cpu");
  assert.deepEqual([code, stderr], [0, "kapp: Warning: --profile has no effect here: it profiles Go programs\n"]);
});

Deno.test("an unexpected error has a stack trace only under --debug", async () => {
  const signal = AbortSignal.abort(new TypeError("broken"));
  const plain = await kapp("version", { signal });
  assert.equal(plain.code, 1);
  assert.match(plain.stderr, /^kapp: Error: Unexpected error: broken\n.*--debug.*\n$/);
  assert.match((await kapp("version --debug", { signal })).stderr, /\n +at .*run_test/);
});

Deno.test("config show says where each value came from, and hides an inline kubeconfig", async () => {
  const env = { KAPP_KUBECONFIG_YAML: "token: hunter2", KAPP_COMPAT: "1" };
  const args = ["config", "show", "--kappconfig", KAPPCONFIG, "--target", "staging", "--wait-timeout", "90s", "--json"];
  const { stdout, stderr } = await runInProcess(args, { env });
  const rows = Object.fromEntries(JSON.parse(stdout).Tables[0].Rows.map((row) => [row.name, [row.value, row.source]]));
  assert.deepEqual([rows.app, rows.namespace, rows["wait-timeout"], rows.lock, rows.wait, rows["kubeconfig-yaml"]], [
    ["shop", `${KAPPCONFIG}:1`],
    ["staging", `${KAPPCONFIG}:10, target 'staging'`],
    ["1m30s", "--wait-timeout"],
    ["false", "default under --compat"],
    ["true", "default"],
    ["(not shown)", "KAPP_KUBECONFIG_YAML"],
  ]);
  assert.equal(stderr, `Using ${KAPPCONFIG} (target 'staging')\n`);
});

Deno.test("tools diff masks Secrets, and honours --filter and --exit-status", async () => {
  const stdin = "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {k: hunter2}}";
  const shown = await kapp("tools diff -f - -c --exit-status", { stdin });
  assert.equal(shown.code, 3);
  assert.ok(shown.stdout.includes("value not shown") && !shown.stdout.includes("hunter2"));
  assert.equal((await kapp('tools diff -f - --exit-status --filter {"ops":["delete"]}', { stdin })).code, 2);
});

const completions = [
  [["dep"], "deploy deploy-config :4"],
  [["ac", ""], "garbage-collect list :4"],
  [["help", "tools", "d"], "diff :4"],
  [["completion", "f"], "fish :4"],
  [["deploy", "--diff-r"], "--diff-run :4"],
  [["deploy", "--validate", '""'], "ignore strict warn :4"],
  [["deploy", "--wait=f"], "false :4"],
  [["deploy", "-yf", ""], ":0"],
  [["apply", ""], ":0"],
  [["deploy", "--kappconfig", KAPPCONFIG, "--target=p"], "production :4"],
  [["deploy", "--kubeconfig", "absent", "-a", ""], ":4"],
];
for (const [words, expected] of completions) {
  Deno.test(`completing ${words.at(-2) ?? "kapp"} '${words.at(-1)}'`, async () => {
    const { code, stdout } = await runInProcess(["__completeNoDesc", ...words]);
    assert.deepEqual([code, stdout.trim().replaceAll("\n", " ")], [0, expected]);
  });
}
