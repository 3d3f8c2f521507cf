import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { bundleChunks } from "../../scripts/build/bundle.ts";
import { compileForHost } from "../../scripts/build/compile.ts";
import { writeSelfExtracting } from "../../scripts/build/self_extracting.ts";
import { clusterTest } from "../support/cluster.ts";
import { until } from "../support/until.ts";
import {
  assertEnvironmentKept,
  assertMainJob,
  assertServesUi,
  foreignProject,
  installed,
  outputOf,
} from "./package_helpers.ts";
import { RUNNER_CHECKS } from "./package_signals.ts";

const version = "7.8.9-rc.1";
const STAMPED = /^kapp-deno 7\.8\.9-rc\.1$/m;

clusterTest("the single binary", async (t) => {
  const file = t.write("empty dir/kapp", "an earlier build");
  const kind = await compileForHost(file, { version });
  const home = join(t.dir, "my home");
  const env = { PATH: "", HOME: home, TMPDIR: Deno.makeTempDirSync({ dir: t.dir }) };
  const kapp = installed(t, [file], env);

  await t.step("has its version stamped in, and survives first runs that start together", async () => {
    const runs = [kapp(["version"]), kapp(["version"]), kapp(["version"])];
    for (const run of runs) assert.match(await outputOf(run), STAMPED);
  });

  await t.step("does the main job with nothing on the PATH", () => assertMainJob(t, kapp));
  await t.step("serves the UI and takes a signal", () => assertServesUi(kapp));
  await t.step("gives plugins the user's environment", () => assertEnvironmentKept(t, kapp));

  await t.step("passes on arguments, standard input and the exit code, whatever is in the directory", async () => {
    const cwd = foreignProject(t);
    const stdin = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: piped}\n";
    const piped = await kapp(["tools", "inspect", "-f", "-"], { cwd, stdin }).result;
    assert.deepEqual([piped.code, piped.stderr], [0, ""]);
    assert.match(piped.stdout, /piped\s+ConfigMap/);
    const missing = await kapp(["tools", "inspect", "-f", "a  $b *.yml"], { cwd }).result;
    assert.equal(missing.code, 1);
    assert.ok(missing.stderr.includes("a  $b *.yml"), missing.stderr);
  });

  // Where `deno compile` works, the fallback still has to be tested.
  if (kind === "compiled") {
    const chunks = Deno.makeTempDirSync({ dir: t.dir });
    await bundleChunks(chunks, { version });
    await writeSelfExtracting(file, { deno: Deno.execPath(), chunks, target: "test", version });
    await outputOf(kapp(["version"]));
  }
  const cache = join(home, ".cache", "kapp-deno");
  const spare = join(env.TMPDIR, `kapp-deno-${Deno.uid()}`);
  const [build] = readdirSync(cache);

  await t.step("unpacks once, privately", async () => {
    assert.deepEqual([readdirSync(cache), readdirSync(env.TMPDIR)], [[build], []]);
    for (const dir of [cache, join(cache, build)]) assert.equal(Deno.statSync(dir).mode! & 0o777, 0o700);
    const inode = () => Deno.statSync(join(cache, build, "deno")).ino;
    const before = inode();
    await outputOf(kapp(["version"]));
    assert.equal(inode(), before);
  });

  await t.step("repairs a cache that lost a file", async () => {
    const lost = join(cache, build, "app", readdirSync(join(cache, build, "app"))[0]);
    Deno.removeSync(lost);
    await outputOf(kapp(["version"]));
    assert.ok(existsSync(lost));
    assert.deepEqual(readdirSync(cache), [build]);
  });

  await t.step("repairs a cache with a file that is empty or cut short", async () => {
    for (const [name, size] of [["app/launched.js", 0], ["deno", 4096]]) {
      Deno.truncateSync(join(cache, build, name), size);
      assert.match(await outputOf(kapp(["version"])), STAMPED);
    }
    assert.deepEqual([readdirSync(cache), readdirSync(env.TMPDIR)], [[build], []]);
  });

  await t.step("clears away what killed first runs left, but not another build's work in progress", async () => {
    Deno.removeSync(join(cache, build), { recursive: true });
    const killed = installed(t, ["/usr/bin/setsid", file], env)(["version"]);
    await until("it is unpacking", () => readdirSync(cache).length > 0);
    Deno.kill(-killed.pid, "SIGKILL");
    await killed.result;
    const [old, live] = ["unpacking.old", "unpacking.live"];
    for (const name of [old, live]) Deno.mkdirSync(join(cache, name));
    Deno.utimeSync(join(cache, old), 0, 0);
    await outputOf(kapp(["version"]));
    assert.deepEqual(readdirSync(cache).sort(), [build, live]);
  });

  for (const [name, check] of RUNNER_CHECKS) {
    await t.step(name, () => check(t, { command: [file], env: { HOME: home, XDG_CACHE_HOME: undefined } }));
  }

  await t.step("uses the temporary directory when the home is unusable, unset or relative", async () => {
    for (const HOME of [t.write("not-a-directory", ""), undefined, "my home"]) {
      assert.match(await outputOf(kapp(["version"], { env: { HOME } })), STAMPED);
      assert.deepEqual(readdirSync(spare), [build]);
    }
  });

  await t.step("refuses a cache that is a link, or another user's", async () => {
    const assertRefused = async () => {
      const { code, stdout, stderr } = await kapp(["version"], { env: { HOME: undefined } }).result;
      assert.deepEqual([code, stdout], [1, ""]);
      assert.ok(stderr.includes(`${spare} is a link, or belongs to another user`), stderr);
    };
    if (Deno.uid() === 0) {
      Deno.chownSync(spare, 65534, null);
      await assertRefused();
    }
    Deno.removeSync(spare, { recursive: true });
    Deno.symlinkSync(cache, spare);
    await assertRefused();
    Deno.removeSync(spare);
  });

  await t.step("leaves nothing behind if the file was cut short", async () => {
    Deno.truncateSync(file, 100_000);
    const { code, stderr } = await kapp(["version"], { env: { HOME: undefined } }).result;
    assert.equal(code, 1);
    assert.match(stderr, /^kapp: Error: Cannot unpack /);
    assert.deepEqual(readdirSync(spare), []);
  });
});
