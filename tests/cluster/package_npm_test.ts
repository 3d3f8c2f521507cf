import assert from "node:assert/strict";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { packPackage } from "../../scripts/build/pack.ts";
import { clusterTest, type TestContext } from "../support/cluster.ts";
import { ROOT } from "../support/paths.ts";
import {
  assertEnvironmentKept,
  assertMainJob,
  assertServesUi,
  foreignProject,
  type Installed,
  installed,
  outputOf,
  runTool,
} from "./package_helpers.ts";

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

clusterTest("the npm tarball", async (t) => {
  const kapp = await npmInstall(t, await packPackage(t.dir, { version: "v7.8.9" }));

  await t.step("has its version stamped in, and ignores the project that it runs in", async () => {
    const { code, stdout, stderr } = await kapp(["version"], { cwd: foreignProject(t) }).result;
    assert.deepEqual([code, stderr], [0, ""]);
    assert.match(stdout, /^kapp-deno 7\.8\.9$/m);
  });
  await t.step("does the main job", () => assertMainJob(t, kapp));
  await t.step("serves the UI and forwards a signal", () => assertServesUi(kapp));
  await t.step("gives plugins the user's environment", () => assertEnvironmentKept(t, kapp));

  const script = t.write("script.js", SCRIPT);
  const env = { PATH, HOME: join(t.dir, "home"), NO_COLOR: "1" };
  const node = installed(t, ["node"], env);
  if (parseInt((await outputOf(node(["--version"]))).slice(1)) >= 22) {
    await t.step("is a library on Node", async () => assert.equal(await outputOf(node([script])), "create true\n"));
  } else {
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
