import assert from "node:assert/strict";
import { join } from "node:path";
import { VERSION } from "../../lib/base/version.ts";
import manifest from "../../package.json" with { type: "json" };
import { bundleCommand } from "../../scripts/build/bundle.ts";
import { renderNotices } from "../../scripts/build/notices.ts";
import { NOTICES } from "../../scripts/build/support.ts";
import { clusterTest } from "../support/cluster.ts";
import { ROOT } from "../support/paths.ts";
import { assertServesUi, installed, outputOf, recordingPlugin, runTool } from "./package_helpers.ts";

Deno.test("the notices are those of the code that is bundled", async () => {
  const message = "Run `deno task notices`";
  assert.equal(Deno.readTextFileSync(join(ROOT, NOTICES)), await renderNotices(), message);
});

Deno.test("package.json has the source's version", () => {
  assert.equal(manifest.version, VERSION);
});

clusterTest("the one-file bundle needs only the documented permissions", async (t) => {
  const file = join(t.dir, "kapp.js");
  await bundleCommand(file);
  const env = { PATH: t.env.PATH, HOME: join(t.dir, "home") };
  const allowing = (...flags: string[]) => installed(t, [Deno.execPath(), "run", "--allow-env", ...flags, file], env);
  const server = `--allow-net=${new URL(t.sandbox.server).host}`;
  const app = ["-a", "shop", "-f", t.write("app.yml", { apiVersion: "v1", kind: "Secret", metadata: { name: "a" } })];

  await t.step("to deploy and delete", async () => {
    const kapp = allowing(`--allow-read=${t.dir},${t.kubeconfig}`, server);
    await outputOf(kapp(["deploy", ...app, "--yes", "--kappconfig", t.write(".kappconfig", "app: shop\n")]));
    assert.ok(await t.api.serves(`/api/v1/namespaces/${t.namespace}/secrets/a`));
    await outputOf(allowing("--allow-read", server)(["delete", "--yes"]));
  });

  await t.step("to save a plan", async () => {
    await outputOf(allowing("--allow-read", server, `--allow-write=${t.dir}`)(["plan", ...app, "--out", "a.plan"]));
    assert.ok(Deno.statSync(join(t.dir, "a.plan")).size > 0);
  });

  await t.step("to run a credential plugin", async () => {
    const env = { KUBECONFIG: recordingPlugin(t).kubeconfig };
    await outputOf(allowing("--allow-read", server, "--allow-run=/bin/sh")(["list"], { env }));
    const { code, stderr } = await allowing("--allow-read", server)(["list"], { env }).result;
    assert.equal(code, 1);
    assert.match(stderr, /--allow-run/);
  });

  await t.step("to serve the UI, after deno install", async () => {
    const flags = ["-g", "--root", t.dir, "--name", "kapp", "--no-config", "-ER", `${server},127.0.0.1`];
    await runTool([Deno.execPath(), "install", ...flags, file], t.dir);
    await assertServesUi(installed(t, [join(t.dir, "bin", "kapp")], env));
  });
});
