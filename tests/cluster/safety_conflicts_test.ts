// Objects that change between the plan and the write.
import assert from "node:assert/strict";
import { type App, appTest, fails, type Options, type Others, summarise } from "./safety_helpers.ts";
import { APP_LABEL, configMap, secret, service, withMetadata } from "./safety_objects.ts";

const MODES: Record<string, Options> = {
  "--yes": {},
  "a confirmation": { confirm: async () => {} },
  "--apply-on-conflict=fail": { onConflict: "fail" },
};

const settings = (mode: string) => configMap("settings", { mode });
const LIVE = settings("");
const NO_LONGER = /approved diff no longer matches/;

type Conflict = {
  name: string;
  /** Whether the object was deployed before, so that the write is an update. */
  deployed: boolean;
  meddle: (others: Others) => Promise<unknown>;
  /** For each of the modes in turn: the data that ends up stored, or the error. */
  outcomes: (object | RegExp)[];
  /** What is reported as applied instead of the plan, under --yes. */
  replanned?: string;
};

const conflicts: Conflict[] = [
  {
    name: "a controller's annotation",
    deployed: true,
    meddle: (others) => others.patch(LIVE, { metadata: { annotations: { seen: "1" } } }, { manager: "controller" }),
    outcomes: [{ mode: "new" }, { mode: "new" }, { mode: "new" }],
  },
  {
    name: "a controller's field",
    deployed: true,
    meddle: (others) => others.patch(LIVE, { data: { issued: "1" } }, { manager: "controller" }),
    outcomes: Array(3).fill({ issued: "1", mode: "new" }),
  },
  {
    name: "a hand edit",
    deployed: true,
    meddle: (others) => others.patch(LIVE, { data: { hotfix: "1" } }),
    outcomes: [{ mode: "new" }, NO_LONGER, NO_LONGER],
    replanned: "update ConfigMap/settings: data.hotfix data.mode",
  },
  {
    name: "the very edit that was planned",
    deployed: true,
    meddle: (others) => others.patch(LIVE, { data: { mode: "new" } }),
    outcomes: Array(3).fill({ mode: "new" }),
  },
  {
    name: "a deletion",
    deployed: true,
    meddle: (others) => others.delete(LIVE),
    outcomes: [{ mode: "new" }, NO_LONGER, /not found/],
    replanned: "create ConfigMap/settings",
  },
  {
    name: "another app taking it",
    deployed: true,
    meddle: (others) => others.patch(LIVE, { metadata: { labels: { [APP_LABEL]: "1" } } }),
    outcomes: Array(3).fill(/already associated with a different/),
  },
  {
    name: "its creation, as desired",
    deployed: false,
    meddle: (others) => others.create(settings("new"), "controller"),
    outcomes: [{ mode: "new" }, { mode: "new" }, /already exists/],
  },
  {
    name: "its creation, with other data",
    deployed: false,
    meddle: (others) => others.create(settings("theirs")),
    outcomes: [{ mode: "new" }, NO_LONGER, /already exists/],
    replanned:
      `update ConfigMap/settings: data.mode metadata.labels.${APP_LABEL} metadata.labels.kapp.k14s.io/association`,
  },
  {
    name: "its creation by another app",
    deployed: false,
    meddle: (others) => others.create(withMetadata(settings("new"), { labels: { [APP_LABEL]: "1" } })),
    outcomes: [/already associated with a different/, /already associated with a different/, /already exists/],
  },
];

async function meet(conflict: Conflict, { app, others, mode }: { app: App; others: Others; mode: number }) {
  const options = { ...Object.values(MODES)[mode], rollbackRevisions: 0 };
  const outcome = conflict.outcomes[mode];
  await others.delete(LIVE);
  if (conflict.deployed) await app.deploy([settings("old")], options);

  let meddled;
  const hook = app.proxy.inject({
    method: conflict.deployed ? "PUT" : "POST",
    query: { dryRun: false },
    match: ({ body }) => JSON.parse(body).metadata?.name === "settings",
    times: 1,
    fault: { type: "hook", run: () => conflict.meddle(others).then(async () => meddled = await others.get(LIVE)) },
  });
  const deploying = app.deploy([settings("new")], options);
  if (outcome instanceof RegExp) {
    await fails(deploying, outcome);
    assert.deepEqual(await others.get(LIVE), meddled);
  } else {
    await deploying;
    const replanned = app.emitted("replanned").map(({ change }) => summarise(change));
    assert.deepEqual(replanned, conflict.replanned ? [conflict.replanned] : []);
    assert.deepEqual((await others.get(LIVE)).data, outcome);
    assert.deepEqual(await app.diff([settings("new")]), []);
  }
  assert.equal(hook.hits, 1);
}

for (const conflict of conflicts) {
  appTest(`a write that meets ${conflict.name}`, async (app, others, t) => {
    for (const [mode, name] of Object.keys(MODES).entries()) {
      await t.step(`under ${name}`, () => meet(conflict, { app, others, mode }));
    }
  });
}

appTest("an update gets through although every PUT is stale", async (app, others) => {
  const web = (port: number) => service("web", { ports: [{ port }] });
  await app.deploy([web(80)]);
  let beats = 0;
  const beat = () => others.patch(web(0), { metadata: { annotations: { beat: `${++beats}` } } }, { manager: "heart" });
  app.proxy.inject({ method: ["PUT", "PATCH"], path: "/services/web", fault: { type: "hook", run: beat } });

  await app.deploy([web(81)], MODES["a confirmation"]);
  const { metadata, spec } = await others.get(web(0));
  assert.deepEqual([spec.ports[0].port, metadata.annotations.beat], [81, `${beats}`]);
});

appTest("an object that changes during its dry run is read again", async (app, others) => {
  await app.deploy([settings("old")]);
  const run = () => others.patch(LIVE, { data: { hotfix: "1" } });
  app.proxy.inject({ method: "PUT", query: { dryRun: true }, times: 1, fault: { type: "hook", run } });
  assert.deepEqual(await app.diff([settings("new")]), ["update ConfigMap/settings: data.hotfix data.mode"]);
});

appTest("a prune succeeds when its object has changed or is already gone", async (app, others) => {
  const [touched, gone] = [secret("touched", {}), secret("gone", {})];
  await app.deploy([LIVE, touched, gone]);
  app.before("DELETE", "/secrets/touched", () => others.patch(touched, { stringData: { key: "value" } }));
  app.before("DELETE", "/secrets/gone", () => others.delete(gone));
  await app.converge([LIVE], MODES["a confirmation"]);
  assert.equal(await others.has(touched), false);
});

appTest("a replace spares an object that another app has taken since the plan", async (app, others) => {
  await app.deploy([settings("old")]);
  const { uid } = (await others.get(LIVE)).metadata;
  const confirm = async () => void await others.patch(LIVE, { metadata: { labels: { [APP_LABEL]: "1" } } });

  await fails(app.deploy([settings("new")], { defaultUpdateStrategy: "always-replace", confirm }), /Ownership errors/);
  assert.equal((await others.get(LIVE)).metadata.uid, uid);
});

appTest("a confirmed replace stops at a hand edit that was made since the plan", async (app, others) => {
  await app.deploy([settings("old")]);
  const confirm = async () => void await others.patch(LIVE, { data: { hotfix: "1" } });

  await fails(app.deploy([settings("new")], { defaultUpdateStrategy: "always-replace", confirm }), NO_LONGER);
  assert.deepEqual((await others.get(LIVE)).data, { hotfix: "1", mode: "old" });
});
