// write-file-atomic and socks are CommonJS, so they can work from the source and still fail in a bundle.
import assert from "node:assert/strict";
import net from "node:net";
import { join } from "node:path";
import { bundle } from "../../scripts/build/bundle.ts";
import { ensurePrograms } from "../../scripts/sandbox/programs.ts";
import { clusterTest } from "../support/cluster.ts";
import { runProcess } from "../support/process.ts";
import { listen } from "./kube_helpers.ts";

clusterTest("a bundle saves OIDC tokens with only the rights to read and write", async (t) => {
  await bundle("lib/kube/auth/saved_tokens.ts", {
    args: ["--minify", "--code-splitting", "--outdir", join(t.dir, "out")],
  });
  const file = t.write("config", "users: [{name: me, user: {auth-provider: {config: {refresh-token: old}}}}]");
  const script = t.write(
    "save.mjs",
    `import { saveTokens } from "./out/saved_tokens.js";
    await saveTokens({ file: "config", name: "me" }, { spent: "old", tokens: { "refresh-token": "rotated" } });`,
  );
  const { stderr } = await runProcess([Deno.execPath(), "run", "-ERW", script], { cwd: t.dir, env: t.env });
  assert.match(Deno.readTextFileSync(file), /rotated/, stderr);
});

clusterTest("a bundle speaks SOCKS on Deno and on Node", async (t) => {
  await bundle("lib/kube/transport/tunnel.ts", {
    args: ["--minify", "--code-splitting", "--outdir", join(t.dir, "out")],
  });
  t.write("out/package.json", '{ "type": "module" }');
  const server = net.createServer((client) => {
    const answers = [[5, 0], [5, 0, 0, 1, 0, 0, 0, 0, 0, 0]];
    client.on("error", () => {}).on("data", () => client.write(Uint8Array.from(answers.shift())));
  });
  const port = await listen(t, server);
  const script = t.write(
    "tunnel.mjs",
    `import { connect } from "node:net";
    import { openTunnel } from "./out/tunnel.js";
    const socket = connect(${port}, "127.0.0.1");
    await new Promise((resolve) => socket.on("connect", resolve));
    await openTunnel(socket, { proxy: new URL("socks5://127.0.0.1:${port}"), to: { host: "localhost", port: 443 } });
    socket.destroy();`,
  );
  const { node } = await ensurePrograms(["node"]);
  for (const runtime of [[Deno.execPath(), "run", "-E", "--allow-net=127.0.0.1"], [node]]) {
    const { code, stderr } = await runProcess([...runtime, script], { cwd: t.dir, env: t.env });
    assert.equal(code, 0, stderr);
  }
});
