import assert from "node:assert/strict";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { bundleLibrary } from "../../scripts/build/npm.ts";
import { clusterTest, type TestContext } from "../support/cluster.ts";
import { ROOT } from "../support/paths.ts";
import { assertLoadsLazyParts, assertServesUi, installed, outputOf } from "./package_helpers.ts";

/** Serves a folder as a git host serves raw files. */
function serve(t: TestContext, dir: string): string {
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    async ({ url }) => new Response(await Deno.readTextFile(join(dir, new URL(url).pathname))),
  );
  t.defer(() => server.shutdown());
  return `http://127.0.0.1:${server.addr.port}`;
}

/** Deno keeps the developer's settings, which name their registry and caches. */
function denoRun(t: TestContext, args: string[]) {
  const env = { ...Deno.env.toObject(), ...t.env, HOME: Deno.env.get("HOME"), DENO_DIR: Deno.env.get("DENO_DIR") };
  return installed(t, [Deno.execPath(), "run", "-A", "--quiet", ...args], env);
}

clusterTest("main.ts runs from a URL, beside a package.json", async (t) => {
  t.write("package.json", "{}");
  const main = `${serve(t, ROOT)}/main.ts`;
  // An earlier run may have cached other code from the same port.
  await outputOf(denoRun(t, [`--reload=${new URL(main).origin}`, main])(["version"]));
  const kapp = denoRun(t, [main]);
  await t.step("with the parts that load late", () => assertLoadsLazyParts(t, kapp));
  await t.step("with the UI", () => assertServesUi(kapp));
});

clusterTest("a script beside a package.json imports the library", async (t) => {
  t.write("package.json", "{}");
  const assertImports = async (url: string, flags: string[]) => {
    const script = t.write("script.ts", `import { connect } from "${url}"; console.log(typeof connect);`);
    assert.equal(await outputOf(denoRun(t, [...flags, script])([])), "function\n");
  };
  await t.step("as one file, by URL", async () => {
    await bundleLibrary(join(t.dir, "kapp-library.js"));
    const url = `${serve(t, t.dir)}/kapp-library.js`;
    await assertImports(url, [`--reload=${url}`]);
  });
  await t.step("as source, with the documented flag", async () => {
    await assertImports(pathToFileURL(join(ROOT, "lib", "mod.ts")).href, ["--node-modules-dir=none"]);
  });
});
