/**
 * `deno task matrix [--only LEG,...] [PATH...] [--filter TEXT]`: runs the cluster tests once for each kind of cluster
 * and runtime that kapp supports. It ends with one line for each of these legs.
 */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { BuildError, ROOT, scratchDirectory } from "./build/support.ts";
import { chosenLegs, type Leg } from "./matrix/legs.ts";
import { installOnNode } from "./matrix/node_command.ts";
import { runScript, SandboxError } from "./sandbox/sandbox_error.ts";

type Verdict = { success: boolean; summary: string };

const CLUSTER_TESTS = readdirSync(join(ROOT, "tests")).filter((name) => name !== "unit").sort()
  .map((name) => join(ROOT, "tests", name));

/** Shows the tests' output as it comes. Its last line is their count. */
async function runTests(args: string[], env: Record<string, string>): Promise<Verdict> {
  const child = new Deno.Command(Deno.execPath(), {
    args: ["run", "-A", join(ROOT, "scripts", "test.ts"), ...args],
    env,
    stdin: "null",
    stdout: "piped",
  }).spawn();
  const [shown, kept] = child.stdout.tee();
  const [output] = await Promise.all([
    new Response(kept).text(),
    shown.pipeTo(Deno.stdout.writable, { preventClose: true }),
  ]);
  const summary = /(?:^|\n)(\d+ passed, .*)\n$/.exec(output)?.[1] ?? "the tests did not run to their end";
  return { success: (await child.status).success, summary };
}

async function runLeg({ kubernetes, onNode }: Leg, args: string[]): Promise<Verdict> {
  using scratch = scratchDirectory();
  try {
    const command = onNode ? JSON.stringify(await installOnNode(scratch.path)) : "";
    // A leg tests what its name says, whatever sandbox or command the caller's variables name.
    return await runTests(args, {
      KAPP_TEST_KUBERNETES: kubernetes,
      KAPP_TEST_COMMAND: command,
      KAPP_TEST_SANDBOX: "",
    });
  } catch (error) {
    if (!(error instanceof BuildError || error instanceof SandboxError)) throw error;
    console.error(`Error: ${error.message}`);
    return { success: false, summary: "the package could not be installed" };
  }
}

await runScript(async () => {
  const { values, positionals } = parseArgs({
    args: Deno.args,
    options: { only: { type: "string", multiple: true }, filter: { type: "string" } },
    allowPositionals: true,
  });
  const filter = values.filter === undefined ? [] : [`--filter=${values.filter}`];
  const args = [...positionals.length > 0 ? positionals : CLUSTER_TESTS, ...filter];

  const verdicts: (Verdict & Leg)[] = [];
  for (const leg of chosenLegs(values.only)) {
    console.log(`=== ${leg.title} ===`);
    verdicts.push({ ...leg, ...await runLeg(leg, args) });
  }

  console.log();
  for (const { success, title, summary } of verdicts) {
    console.log(`${success ? "ok    " : "FAILED"} ${title}: ${summary}`);
  }
  return verdicts.every(({ success }) => success) ? 0 : 1;
});
