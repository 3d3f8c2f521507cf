// Objects that change between the plan and the write.
import assert from "node:assert/strict";
import type { Api } from "../support/api.ts";
import { APP_LABEL, configMap, plainService, secret, withMetadata } from "../support/manifests.ts";
import { type App, appTest, fails, type Options, summarise } from "../support/workflow.ts";

const MODES: Record<string, Options> = {
  "--yes": {},
  "a confirmation": { confirm: async () => {} },
  "--apply-on-conflict=fail": { onConflict: "fail" },
};

const settings = (mode: string) => configMap("settings", { data: { mode } });
const LIVE = settings("");
const NO_LONGER = /approved diff no longer matches/;

type Conflict = {
  name: string;
  /** Whether the object was deployed before, so that the write is an update. */
  deployed: boolean;
  meddle: (api: Api) => Promise<unknown>;
  /** For each of the modes in turn: the data that ends up stored, or the error. */
  outcomes: (object | RegExp)[];
  /** What is reported as applied instead of the plan, under --yes. */
  replanned?: string;
};

const conflicts: Conflict[] = [
  {
    name: "a controller's annotation",
    deployed: true,
    meddle: (api) => api.edit(LIVE, { metadata: { annotations: { seen: "1" } } }, { manager: "controller" }),
    outcomes: [{ mode: "new" }, { mode: "new" }, { mode: "new" }],
  },
  {
    name: "a controller's field",
    deployed: true,
    meddle: (api) => api.edit(LIVE, { data: { issued: "1" } }, { manager: "controller" }),
    outcomes: Array(3).fill({ issued: "1", mode: "new" }),
  },
  {
    name: "a hand edit",
    deployed: true,
    meddle: (api) => api.edit(LIVE, { data: { hotfix: "1" } }),
    outcomes: [{ mode: "new" }, NO_LONGER, NO_LONGER],
    replanned: "update ConfigMap/settings: data.hotfix data.mode",
  },
  {
    name: "the very edit that was planned",
    deployed: true,
    meddle: (api) => api.edit(LIVE, { data: { mode: "new" } }),
    outcomes: Array(3).fill({ mode: "new" }),
  },
  {
    name: "a deletion",
    deployed: true,
    meddle: (api) => api.remove(LIVE),
    outcomes: [{ mode: "new" }, NO_LONGER, /not found/],
    replanned: "create ConfigMap/settings",
  },
  {
    name: "another app taking it",
    deployed: true,
    meddle: (api) => api.edit(LIVE, { metadata: { labels: { [APP_LABEL]: "1" } } }),
    outcomes: Array(3).fill(/already associated with a different/),
  },
  {
    name: "its creation, as desired",
    deployed: false,
    meddle: (api) => api.create(settings("new"), "controller"),
    outcomes: [{ mode: "new" }, { mode: "new" }, /already exists/],
  },
  {
    name: "its creation, with other data",
    deployed: false,
    meddle: (api) => api.create(settings("theirs")),
    outcomes: [{ mode: "new" }, NO_LONGER, /already exists/],
    replanned:
      `update ConfigMap/settings: data.mode metadata.labels.${APP_LABEL} metadata.labels.kapp.k14s.io/association`,
  },
  {
    name: "its creation by another app",
    deployed: false,
    meddle: (api) => api.create(withMetadata(settings("new"), { labels: { [APP_LABEL]: "1" } })),
    outcomes: [/already associated with a different/, /already associated with a different/, /already exists/],
  },
];

async function meet(conflict: Conflict, { app, api, mode }: { app: App; api: Api; mode: number }) {
  const options = { ...Object.values(MODES)[mode], rollbackRevisions: 0 };
  const outcome = conflict.outcomes[mode];
  await api.remove(LIVE);
  if (conflict.deployed) await app.deploy([settings("old")], options);

  let meddled;
  const hook = app.proxy.inject({
    method: conflict.deployed ? "PUT" : "POST",
    query: { dryRun: false },
    match: ({ body }) => JSON.parse(body).metadata?.name === "settings",
    times: 1,
    fault: { type: "hook", run: () => conflict.meddle(api).then(async () => meddled = await api.get(LIVE)) },
  });
  const deploying = app.deploy([settings("new")], options);
  if (outcome instanceof RegExp) {
    await fails(deploying, outcome);
    assert.deepEqual(await api.get(LIVE), meddled);
  } else {
    await deploying;
    const replanned = app.emitted("replanned").map(({ change }) => summarise(change));
    assert.deepEqual(replanned, conflict.replanned ? [conflict.replanned] : []);
    assert.deepEqual((await api.get(LIVE)).data, outcome);
    assert.deepEqual(await app.diff([settings("new")]), []);
  }
  assert.equal(hook.hits, 1);
}

for (const conflict of conflicts) {
  appTest(`a write that meets ${conflict.name}`, async (app, api, t) => {
    for (const [mode, name] of Object.keys(MODES).entries()) {
      await t.step(`under ${name}`, () => meet(conflict, { app, api, mode }));
    }
  });
}

appTest("an update gets through although every PUT is stale", async (app, api) => {
  const web = (port: number) => plainService("web", { ports: [{ port }] });
  await app.deploy([web(80)]);
  let beats = 0;
  const beat = () => api.edit(web(0), { metadata: { annotations: { beat: `${++beats}` } } }, { manager: "heart" });
  app.proxy.inject({ method: ["PUT", "PATCH"], path: "/services/web", fault: { type: "hook", run: beat } });

  await app.deploy([web(81)], MODES["a confirmation"]);
  const { metadata, spec } = await api.get(web(0));
  assert.deepEqual([spec.ports[0].port, metadata.annotations.beat], [81, `${beats}`]);
});

appTest("an object that changes during its dry run is read again", async (app, api) => {
  await app.deploy([settings("old")]);
  const run = () => api.edit(LIVE, { data: { hotfix: "1" } });
  app.proxy.inject({ method: "PUT", query: { dryRun: true }, times: 1, fault: { type: "hook", run } });
  assert.deepEqual(await app.diff([settings("new")]), ["update ConfigMap/settings: data.hotfix data.mode"]);
});

appTest("a prune succeeds when its object has changed or is already gone", async (app, api) => {
  const [touched, gone] = [secret("touched"), secret("gone")];
  await app.deploy([LIVE, touched, gone]);
  app.before("DELETE", "/secrets/touched", () => api.edit(touched, { stringData: { key: "value" } }));
  app.before("DELETE", "/secrets/gone", () => api.remove(gone));
  await app.converge([LIVE], MODES["a confirmation"]);
  assert.equal(await api.has(touched), false);
});

appTest("a replace spares an object that another app has taken since the plan", async (app, api) => {
  await app.deploy([settings("old")]);
  const { uid } = (await api.get(LIVE)).metadata;
  const confirm = async () => void await api.edit(LIVE, { metadata: { labels: { [APP_LABEL]: "1" } } });

  await fails(app.deploy([settings("new")], { defaultUpdateStrategy: "always-replace", confirm }), /Ownership errors/);
  assert.equal((await api.get(LIVE)).metadata.uid, uid);
});

appTest("a confirmed replace stops at a hand edit that was made since the plan", async (app, api) => {
  await app.deploy([settings("old")]);
  const confirm = async () => void await api.edit(LIVE, { data: { hotfix: "1" } });

  await fails(app.deploy([settings("new")], { defaultUpdateStrategy: "always-replace", confirm }), NO_LONGER);
  assert.deepEqual((await api.get(LIVE)).data, { hotfix: "1", mode: "old" });
});
