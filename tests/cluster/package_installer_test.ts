import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { stampedInstaller } from "../../scripts/build/installer.ts";
import { scratchDirectory, sha256 } from "../../scripts/build/support.ts";
import { runProcess } from "../support/process.ts";

const WORKING = "#!/bin/sh\necho kapp version\n";
const EARLIER = "an earlier kapp";

type Setting = {
  binary?: string;
  /** What the release says the binary is. */
  listed?: string;
  /** The output of `uname -s`, `uname -m` and `ldd`, which stand in for another kind of machine. */
  machine?: [system: string, processor: string, ldd?: string];
  args?: (url: string) => string[];
  stamped?: boolean;
};

/** Pipes the script to a shell, to install from a loopback release over an earlier kapp. */
async function install(setting: Setting) {
  const { binary = WORKING, listed = binary, stamped = true } = setting;
  const [system, processor, ldd = "ldd (GNU libc) 2.36"] = setting.machine ?? ["Linux", "x86_64"];
  using scratch = scratchDirectory();
  const [dir, tools] = ["my bin", "tools"].map((name) => join(scratch.path, name));
  for (const folder of [dir, tools]) Deno.mkdirSync(folder);
  Deno.writeTextFileSync(join(dir, "kapp"), EARLIER);
  const programs = { uname: `[ "$1" = -s ] && echo ${system} || echo ${processor}`, ldd: `echo '${ldd}' >&2; exit 1` };
  for (const [name, text] of Object.entries(programs)) {
    Deno.writeTextFileSync(join(tools, name), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  }

  const checksum = sha256(new TextEncoder().encode(listed));
  const checksums = ["linux-amd64", "darwin-arm64"].map((target) => `${checksum}  kapp-${target}\n`).join("");
  const fetched: string[] = [];
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    const [, release, name] = new URL(request.url).pathname.split("/");
    fetched.push(name);
    return release === "v1"
      ? new Response(name === "checksums.txt" ? checksums : binary)
      : new Response("", { status: 404 });
  });
  const url = `http://127.0.0.1:${server.addr.port}/v1`;

  const result = await runProcess(["/bin/sh", "-s", "--", "--dir", dir, ...setting.args?.(url) ?? []], {
    stdin: stampedInstaller(stamped ? url : ""),
    env: { PATH: [tools, Deno.env.get("PATH")].join(delimiter) },
  });
  assert.deepEqual(readdirSync(dir), ["kapp"]);
  return { ...result, fetched, kapp: Deno.readTextFileSync(join(dir, "kapp")) };
}

const successes: [name: string, setting: Setting, file: string][] = [
  ["installs the release that it was stamped with", {}, "kapp-linux-amd64"],
  [
    "installs the release that it is told",
    { stamped: false, args: (url) => ["--from", `${url}/`] },
    "kapp-linux-amd64",
  ],
  ["picks the machine's binary", { machine: ["Darwin", "arm64"] }, "kapp-darwin-arm64"],
];
for (const [name, setting, file] of successes) {
  Deno.test(`install.sh ${name}`, async () => {
    const { code, stderr, fetched, kapp } = await install(setting);
    assert.deepEqual([code, stderr, fetched, kapp], [0, "", ["checksums.txt", file], WORKING]);
  });
}

const refusals: [name: string, setting: Setting, message: RegExp][] = [
  ["a wrong checksum", { listed: "other" }, /has the checksum \w{64}, but the release lists \w{64}/],
  ["a binary that is not listed", { machine: ["Linux", "aarch64"] }, /does not list kapp-linux-arm64/],
  ["a binary that does not run", { binary: "#!/bin/sh\nexit 127\n" }, /does not run on this system/],
  ["musl", { machine: ["Linux", "x86_64", "musl libc (x86_64)"] }, /needs glibc.*container image/],
  ["an unknown processor", { machine: ["Linux", "riscv64"] }, /no binary for riscv64/],
  ["a release that is not there", { args: (url) => ["--from", `${url}0`] }, /Cannot download \S+checksums.txt/],
  ["to guess a release", { stamped: false }, /Name one with --from/],
  ["an unknown argument", { args: () => ["--prefix"] }, /Unknown argument '--prefix'/],
];
for (const [name, setting, message] of refusals) {
  Deno.test(`install.sh refuses ${name}, and keeps the earlier kapp`, async () => {
    const { code, stderr, kapp } = await install(setting);
    assert.deepEqual([code, kapp], [1, EARLIER]);
    assert.match(stderr, message);
  });
}

Deno.test("a release's URL cannot break the installer's quoting", () => {
  assert.throws(() => stampedInstaller("https://example.com/it's"), /not a plain HTTP or HTTPS URL/);
});
