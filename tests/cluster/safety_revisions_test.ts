// Revisions are kept for rollback, but never at the app's expense.
import assert from "node:assert/strict";
import { until } from "../support/until.ts";
import { appTest, type Others } from "./safety_helpers.ts";
import { APP_LABEL, configMap, quota, secret } from "./safety_objects.ts";

const at = (version: number) => configMap("settings", { version: `${version}` });
const revisions = (others: Others) => others.list(secret("", {}), { "kapp-deno/revision-of": "" });

appTest("the last revisions are kept outside the app, and none with --rollback-revisions=0", async (app, others) => {
  await app.deploy([at(0)], { rollbackRevisions: 0 });
  assert.deepEqual(await revisions(others), []);
  for (const version of [1, 2, 3]) await app.deploy([at(version)], { rollbackRevisions: 2 });
  assert.deepEqual((await revisions(others)).map(({ metadata }) => metadata.labels[APP_LABEL]), [undefined, undefined]);
});

appTest("revisions give way to the app's own Secrets under a quota", async (app, others) => {
  for (const version of [1, 2]) await app.deploy([at(version)]);
  await others.create(quota({ secrets: "2" }));
  const own = [secret("one", {}), secret("two", {})];
  await others.untilRefused(own[0], /exceeded quota/);

  await app.converge([at(3), ...own]);
  assert.match(app.said, /Dropped the revision[^]*Could not store a revision/);
  assert.deepEqual(await revisions(others), []);

  await until("the quota is full", async () => (await others.get(quota({}))).status.used.secrets === "2");
  await app.refuses(app.deploy([at(4), ...own, secret("three", {})]), /exceeded quota/);
});
