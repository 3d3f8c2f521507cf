// Revisions are kept for rollback, but never at the app's expense.
import assert from "node:assert/strict";
import type { Api } from "../support/api.ts";
import { APP_LABEL, configMap, quota, secret } from "../support/manifests.ts";
import { until } from "../support/until.ts";
import { appTest } from "../support/workflow.ts";

const at = (version: number) => configMap("settings", { data: { version: `${version}` } });
const revisions = (api: Api) => api.list("v1 Secret", "kapp-deno/revision-of");

appTest("the last revisions are kept outside the app, and none with --rollback-revisions=0", async (app, api) => {
  await app.deploy([at(0)], { rollbackRevisions: 0 });
  assert.deepEqual(await revisions(api), []);
  for (const version of [1, 2, 3]) await app.deploy([at(version)], { rollbackRevisions: 2 });
  assert.deepEqual((await revisions(api)).map(({ metadata }) => metadata.labels[APP_LABEL]), [undefined, undefined]);
});

appTest("revisions give way to the app's own Secrets under a quota", async (app, api) => {
  for (const version of [1, 2]) await app.deploy([at(version)]);
  await api.create(quota({ secrets: "2" }));
  const own = [secret("one"), secret("two")];
  await api.untilRefused(own[0], /exceeded quota/);

  await app.converge([at(3), ...own]);
  assert.match(app.said, /Dropped the revision[^]*Could not store a revision/);
  assert.deepEqual(await revisions(api), []);

  await until("the quota is full", async () => (await api.get(quota({}))).status.used.secrets === "2");
  await app.refuses(app.deploy([at(4), ...own, secret("three")]), /exceeded quota/);
});
