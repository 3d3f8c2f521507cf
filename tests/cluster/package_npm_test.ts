import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { packPackage } from "../../scripts/build/pack.ts";
import { ensurePrograms } from "../../scripts/sandbox/programs.ts";
import { clusterTest, type TestContext } from "../support/cluster.ts";
import { ROOT } from "../support/paths.ts";
import {
  assertEnvironmentKept,
  assertLoadsLazyParts,
  assertMainJob,
  assertServesUi,
  foreignProject,
  type Installed,
  installed,
  outputOf,
  runTool,
} from "./package_helpers.ts";
import { RUNNER_CHECKS } from "./package_signals.ts";

const PATH = Deno.env.get("PATH");

/** These install the last commit, and repeat slow builds. */
const FROM_GIT = { ignore: !Deno.env.get("KAPP_TEST_GIT_INSTALLS") };

const SCRIPT = `
import process from "node:process";
import { AppNotFoundError, connect, deleteApp, deploy, inspect } from "kapp-deno";

const cluster = await connect({ env: process.env });
const app = { app: "scripted", namespace: process.env.KAPP_NAMESPACE };
const { changes } = await deploy(cluster, { ...app, yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}" });
await deleteApp(cluster, app);
const gone = await inspect(cluster, app).catch((error) => error instanceof AppNotFoundError);
console.log(changes[0].op, gone);
cluster.close();
`;

/** The lines that must not compile would, if the types had decayed to `any`. */
const TYPED = `
import { connect, deploy, type Operation, status } from "kapp-deno";

const cluster = await connect({ kubeconfig: "config" });
const { changes } = await deploy(cluster, { app: "shop", yaml: "" });
export const op: Operation = changes[0].op;
// @ts-expect-error
export const name: number = changes[0].ref.name;
// @ts-expect-error
await status(cluster, { app: 1 });
`;

async function npmInstall(t: TestContext, source: string): Promise<Installed> {
  t.write("package.json", '{ "type": "module" }');
  await runTool(["npm", "install", "--prefer-offline", "--no-audit", "--no-fund", source], t.dir);
  return installed(t, [join(t.dir, "node_modules", ".bin", "kapp")], { PATH, HOME: join(t.dir, "home") });
}

/** Deno's install script asks these two programs which C library there is, and fails if it is musl. */
async function assertWorksOnMusl(t: TestContext, { tarball, node }: { tarball: string; node: string }) {
  const cwd = dirname(t.write("musl/package.json", "{}"));
  for (const [name, answer] of [["getconf", "unknown variable"], ["ldd", "musl libc (x86_64)"]]) {
    Deno.chmodSync(t.write(`musl/bin/${name}`, `#!/bin/sh\necho '${answer}'\n`), 0o755);
  }
  const path = `PATH=${cwd}/bin:${dirname(node)}:${PATH}`;
  await runTool(["env", path, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", tarball], cwd);
  assert.ok(!existsSync(join(cwd, "node_modules", "deno")));

  const command = [node, join(cwd, "node_modules", ".bin", "kapp")];
  const env = { PATH, HOME: join(t.dir, "home") };
  const kapp = installed(t, command, env);
  const chunks = join(cwd, "node_modules", "kapp-deno", "dist", "npm", "command");
  const names = readdirSync(chunks).filter((name) => name.endsWith(".js") && name !== "launched.js");
  const importAll = names.map((name) => `import "${pathToFileURL(join(chunks, name))}";`).join("\n");
  await outputOf(installed(t, [node], env)([t.write("every_chunk.mjs", importAll)]));
  await assertLoadsLazyParts(t, kapp);
  await assertServesUi(kapp);
  for (const check of RUNNER_CHECKS.values()) await check(t, { command });
}

clusterTest("the npm tarball", async (t) => {
  const tarball = await packPackage(t.dir, { version: "v7.8.9" });
  const kapp = await npmInstall(t, tarball);
  const launcher = join(t.dir, "node_modules", ".bin", "kapp");
  const { node: node22 } = await ensurePrograms(["node"]);

  await t.step("has its version stamped in, and ignores the project that it runs in", async () => {
    const { code, stdout, stderr } = await kapp(["version"], { cwd: foreignProject(t) }).result;
    assert.deepEqual([code, stderr], [0, ""]);
    assert.match(stdout, /^kapp-deno 7\.8\.9$/m);
  });
  await t.step("does the main job", () => assertMainJob(t, kapp));
  await t.step("serves the UI and forwards a signal", () => assertServesUi(kapp));
  await t.step("gives plugins the user's environment", () => assertEnvironmentKept(t, kapp));
  for (const [name, check] of RUNNER_CHECKS) await t.step(name, () => check(t, { command: [launcher] }));

  const script = t.write("script.js", SCRIPT);
  const env = { PATH, HOME: join(t.dir, "home"), NO_COLOR: "1" };
  const node = installed(t, ["node"], env);
  await t.step("is a library on Node", async () => {
    assert.equal(await outputOf(installed(t, [node22], env)([script])), "create true\n");
  });
  const nodeIsOld = parseInt((await outputOf(node(["--version"]))).slice(1)) < 22;
  if (nodeIsOld) {
    await t.step("refuses to load as a library on this Node, which is older than 22", async () => {
      assert.match((await node([script]).result).stderr, /^Error: The kapp-deno library needs Node 22 or later/m);
    });
  }

  await t.step("is a library on Deno", async () => {
    const deno = installed(t, [Deno.execPath(), "run", "-ERN"], env);
    assert.equal(await outputOf(deno([script])), "create true\n");
  });

  await t.step("has the library's types", async () => {
    await runTool([Deno.execPath(), "check", "--all", t.write("typed.ts", TYPED)], t.dir);
  });

  await t.step("runs on Node where Deno's binary cannot start", async () => {
    const deno = join(t.dir, "node_modules", "deno", "deno");
    for (const damaged of ["#!/lib/no-such-loader\n", "#!/bin/sh\necho 'GLIBC not found' >&2; exit 1\n", ""]) {
      // The file is a hard link, so it is replaced and not written to.
      Deno.removeSync(deno);
      Deno.writeTextFileSync(deno, damaged, { mode: 0o755 });
      const { code, stdout, stderr } = await installed(t, [node22, launcher], env)(["version"]).result;
      assert.deepEqual([code, stderr], [0, ""]);
      assert.match(stdout, /^kapp-deno 7\.8\.9$/m);
    }
    if (nodeIsOld) assert.match((await kapp(["version"]).result).stderr, /^kapp: Error: .* needs Node 22\.15 or later/);
  });

  await t.step("installs on musl, and runs there on Node", () => assertWorksOnMusl(t, { tarball, node: node22 }));
});

clusterTest("npm installs the package from a git URL", async (t) => {
  await assertMainJob(t, await npmInstall(t, `git+${pathToFileURL(ROOT)}`));
}, FROM_GIT);

clusterTest("deno installs the command from a clone", async (t) => {
  await runTool(["git", "clone", "--quiet", ROOT, "clone"], t.dir);
  const flags = ["-g", "--root", t.dir, "--name", "kapp", "--config", "deno.json", "-ERNW", "--allow-run"];
  await runTool([Deno.execPath(), "install", ...flags, "main.ts"], join(t.dir, "clone"));
  const kapp = installed(t, [join(t.dir, "bin", "kapp")], t.env);
  await assertMainJob(t, kapp);
  await assertServesUi(kapp);
}, FROM_GIT);
