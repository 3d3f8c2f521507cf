import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { downloadProgram } from "../../../scripts/sandbox/download.ts";
import { loopbackTarget } from "../../../scripts/sandbox/egress_guard.ts";
import { ROOT } from "../../support/paths.ts";
import { runProcess } from "../../support/process.ts";

for (
  const [authority, host] of [
    ["localhost:8443", "127.0.0.1"],
    ["127.0.0.2:443", "127.0.0.2"],
    ["10.96.0.1:443", undefined],
    ["127.0.0.1.example.com:443", undefined],
    ["127.0.0.1:99999", undefined],
    ["", undefined],
  ]
) {
  Deno.test(`loopbackTarget() ${host ? "accepts" : "refuses"} "${authority}"`, () => {
    assert.equal(loopbackTarget(authority)?.host, host);
  });
}

async function withTempDir(body) {
  const dir = await Deno.makeTempDir();
  await body(dir).finally(() => Deno.remove(dir, { recursive: true }));
}

Deno.test("downloadProgram() installs a file or an archive's member, and only with the right checksum", () =>
  withTempDir(async (dir) => {
    await Deno.writeTextFile(join(dir, "tool"), "program");
    const { stdout: archive } = await new Deno.Command("tar", { args: ["-czf", "-", "tool"], cwd: dir }).output();
    const sum = (data) => createHash("sha256").update(data).digest("hex");
    const files = {
      "/tool": "program",
      "/tool.sha256": sum("program"),
      "/tool.tar.gz": archive,
      "/SUMS": `${sum("other")}  tool\n${sum(archive)}  tool.tar.gz\n`,
    };
    await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, ({ url }) => {
      const file = files[new URL(url).pathname];
      return new Response(file, { status: file ? 200 : 404 });
    });
    const base = `http://127.0.0.1:${server.addr.port}`;
    const install = (name, [file, sums, member]) =>
      downloadProgram({ url: `${base}/${file}`, checksumUrl: `${base}/${sums}`, member }, join(dir, name));

    await install("plain", ["tool", "tool.sha256"]);
    await install("unpacked", ["tool.tar.gz", "SUMS", "tool"]);
    for (const name of ["plain", "unpacked"]) assert.equal(await Deno.readTextFile(join(dir, name)), "program");
    await assert.rejects(install("bad", ["tool", "SUMS"]), /has the SHA-256 checksum/);
    await assert.rejects(install("bad", ["tool", "absent"]), /answered 404/);
    assert.equal(existsSync(join(dir, "bad")), false);
  }));

Deno.test("ensurePrograms() says what to install when it has no way to get a program", () =>
  withTempDir(async (dir) => {
    const script = `import { ensurePrograms } from "./scripts/sandbox/programs.ts"; await ensurePrograms(["age"]);`;
    const env = { PATH: dir, XDG_CACHE_HOME: dir };
    const { code, stderr } = await runProcess([Deno.execPath(), "eval", "--no-config", script], { cwd: ROOT, env });
    assert.equal(code, 1);
    assert.match(stderr, /Cannot find or install age[^]*Put it on the PATH, or install micromamba/);
  }));
