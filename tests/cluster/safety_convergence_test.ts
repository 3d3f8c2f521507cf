// For generated apps and edits: once a plan is applied, the cluster matches it and planning again finds nothing.
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { COMPAT_SETTINGS } from "../../lib/model/settings.ts";
import { type Api, installWidgets } from "../support/api.ts";
import {
  annotated,
  configMap,
  type Manifest,
  manifest,
  plainService,
  REPLACEABLE,
  secret,
  VERSIONED,
  widget,
  withMetadata,
  workload,
} from "../support/manifests.ts";
import { appTest, throughFile } from "../support/workflow.ts";

const SEED = Number(Deno.env.get("KAPP_TEST_SEED") ?? 1);
const RUNS = Number(Deno.env.get("KAPP_TEST_RUNS") ?? 2);

/** Each key may be left out. */
const some = <T>(fields: { [Key in keyof T]: fc.Arbitrary<T[Key]> }) =>
  fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const one = fc.constantFrom;
const text = fc.oneof(
  one("", "yes", "007", "1e3", "~", "a: b", "two\nlines\n", " <&> ", "żółć 🐙", "\t"),
  fc.string({ unit: "grapheme", maxLength: 12 }),
);
const texts = some({ a: text, "b.c": text, "10": text });
const ports = fc.uniqueArray(one(80, 443, 8080), { minLength: 1 });

const container = some({
  image: one("example.test/app", "shop:2"),
  args: fc.array(text, { maxLength: 2 }),
  env: texts.map((values) => Object.entries(values).map(([name, value]) => ({ name: `V_${name}`, value }))),
  envFrom: one([{ configMapRef: { name: "rolling" } }], []),
  ports: ports.map((numbers) => numbers.map((containerPort) => ({ containerPort }))),
  resources: some({ limits: some({ cpu: one<unknown>(1, 0.25, "1000m"), memory: one("1024Mi", "1Gi", "1e9") }) }),
  readinessProbe: one<unknown>(null, { httpGet: { port: 80 } }, { tcpSocket: { port: 80 }, periodSeconds: 5 }),
});
const pod = some({
  hostNetwork: one(false),
  nodeSelector: one({}, { disk: "fast" }),
  serviceAccountName: one("runner"),
});
const idle = (kind: string, name: string) =>
  fc.record({ container, pod }).map((shape) => workload(kind, name, { ...shape, spec: { replicas: 0 } }));

function apps(group: string): fc.Arbitrary<Manifest[]> {
  const kinds: fc.Arbitrary<Manifest>[] = [
    texts.map((data) => configMap("settings", { data })),
    texts.map((data) => annotated(configMap("rolling", { data }), VERSIONED)),
    texts.map((data) => annotated({ ...configMap("frozen", { data }), immutable: true }, REPLACEABLE)),
    texts.map((data) => secret("login", { stringData: data })),
    some({ automountServiceAccountToken: fc.boolean() }).map((rest) => manifest("v1 ServiceAccount", "runner", rest)),
    fc.tuple(ports, some({ type: one("ClusterIP", "NodePort"), selector: one({ app: "web" }, { app: "outside" }) }))
      .map(([numbers, spec]) =>
        plainService("web", { ...spec, ports: numbers.map((port) => ({ name: `p${port}`, port })) })
      ),
    some({ size: text }).map((spec) => widget(group, "one", spec)),
    idle("Deployment", "web"),
    idle("StatefulSet", "store"),
  ];
  const metadata = some({ labels: some({ team: one("a", "b", "") }), annotations: texts });
  const decorated = kinds.map((kind) =>
    fc.tuple(kind, metadata).map(([manifest, { annotations, ...rest }]) =>
      withMetadata(annotations ? annotated(manifest, annotations) : manifest, rest)
    )
  );
  return fc.tuple(...decorated.map((kind) => fc.option(kind, { freq: 4 })))
    .map((
      objects,
    ) => [configMap("anchor", { data: { key: "value" } }), ...objects.filter((manifest) => manifest !== null)]);
}

async function assertStored(api: Api, objects: Manifest[]): Promise<void> {
  for (const manifest of objects.filter(({ metadata }) => metadata.name !== "rolling")) {
    const live = await api.get(manifest);
    assert.equal(live.metadata.labels.team, manifest.metadata.labels?.team);
    if (manifest.kind === "ConfigMap") assert.deepEqual(live.data ?? {}, manifest.data);
    if (manifest.kind === "Secret") assert.deepEqual(Object.keys(live.data ?? {}), Object.keys(manifest.stringData));
    if (manifest.kind === "Widget") assert.deepEqual(live.spec, manifest.spec);
  }
}

for (const [name, switches] of Object.entries({ "our defaults": {}, "--compat": COMPAT_SETTINGS })) {
  appTest(`applying a plan and planning again gives no changes, with ${name}`, async (app, api, t) => {
    const options = { ...switches, wait: false };
    const step = fc.record({ objects: apps(await installWidgets(t)), saved: fc.boolean(), edited: fc.boolean() });
    const story = fc.array(step, { minLength: 3, maxLength: 3 });

    // Each story goes on from where the last one ended, so there is nothing to shrink.
    const property = fc.asyncProperty(story, async (steps) => {
      for (const { objects, saved, edited } of steps) {
        if (saved) await app.apply(await throughFile(await app.save(objects, options)));
        else await app.deploy(objects, options);
        assert.deepEqual(await app.diff(objects, options), []);
        await assertStored(api, objects);
        const victim = objects.at(-1)!;
        if (edited && victim.metadata.name !== "rolling") {
          await api.edit(victim, { metadata: { labels: { team: "by-hand" } } });
        }
      }
    });
    await fc.assert(property, { seed: SEED, numRuns: RUNS, endOnFailure: true });
  });
}
