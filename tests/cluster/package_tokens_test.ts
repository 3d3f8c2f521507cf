// write-file-atomic is CommonJS, so it can work from the source and still fail in a bundle.
import assert from "node:assert/strict";
import { join } from "node:path";
import { bundle } from "../../scripts/build/bundle.ts";
import { clusterTest } from "../support/cluster.ts";
import { runProcess } from "../support/process.ts";

clusterTest("a bundle saves OIDC tokens with only the rights to read and write", async (t) => {
  await bundle("lib/kube/saved_tokens.ts", { args: ["--minify", "--code-splitting", "--outdir", join(t.dir, "out")] });
  const file = t.write("config", "users: [{name: me, user: {auth-provider: {config: {refresh-token: old}}}}]");
  const script = t.write(
    "save.mjs",
    `import { saveTokens } from "./out/saved_tokens.js";
    await saveTokens({ file: "config", name: "me" }, { spent: "old", tokens: { "refresh-token": "rotated" } });`,
  );
  const { stderr } = await runProcess([Deno.execPath(), "run", "-ERW", script], { cwd: t.dir, env: t.env });
  assert.match(Deno.readTextFileSync(file), /rotated/, stderr);
});
