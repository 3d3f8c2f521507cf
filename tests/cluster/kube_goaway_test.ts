import assert from "node:assert/strict";
import { once } from "node:events";
import { createSecureServer } from "node:http2";
import { guardAgainstGoaway } from "../../lib/kube/transport/goaway_guard.ts";
import { clusterTest } from "../support/cluster.ts";
import { startProcess } from "../support/process.ts";
import { kubeconfigWith } from "./kube_helpers.ts";

const library = (file) => JSON.stringify(new URL(`../../lib/kube/${file}`, import.meta.url).href);

const CLIENT = `
import { connect } from ${library("connect.ts")};
import { CONFIG_MAP } from ${library("known_types.ts")};
const cluster = await connect({ env: {}, kubeconfig: Deno.args[0] });
for (let i = 0; i < 30; i++) await cluster.get(CONFIG_MAP, { namespace: "shop", name: "settings" });
cluster.close();
`;

clusterTest("a GOAWAY that disowns the last open request does not crash the process", async (t) => {
  const server = createSecureServer(t.sandbox.serving);
  let disowned = 0;
  server.on("session", (session) => {
    guardAgainstGoaway(session);
    session.on("error", () => {}).on("stream", (stream) => {
      stream.on("error", () => {});
      if (stream.id > 3) return void (disowned++, session.goaway(0, 3));
      stream.respond({ ":status": 404, "content-type": "application/json" });
      stream.end(
        JSON.stringify({ apiVersion: "v1", kind: "Status", status: "Failure", reason: "NotFound", code: 404 }),
      );
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.defer(() => void server.close());
  const kubeconfig = kubeconfigWith(t, { cluster: { server: `https://127.0.0.1:${server.address().port}` } });

  // glibc then overwrites freed memory, so that any use of it fails every time.
  const env = { ...t.env, MALLOC_PERTURB_: "165", GLIBC_TUNABLES: "glibc.malloc.tcache_count=0" };
  const command = [Deno.execPath(), "run", "-A", "--no-config", t.write("client.ts", CLIENT), kubeconfig];
  const { code, stderr } = await startProcess(command, { stdin: "", env }).result;

  assert.equal(code, 0, stderr);
  assert.ok(disowned >= 10);
});
