import { passesFilter } from "../../resource/filter.ts";
import type { Resource } from "../../resource/resource.ts";
import { mergeConfigs } from "../../rules/parse_config.ts";
import { withoutHistory, withoutIdentity } from "../../diff/strip.ts";
import { builtInReadiness, hasBuiltInReadiness } from "../../readiness/built_in.ts";
import { isOwned } from "../../prepare/identity.ts";
import { KIND } from "../../model/kinds.ts";
import type { Cluster, ResourceType } from "../../kube/cluster.ts";
import { type App, requireApp } from "../../app/app.ts";
import { findObjects, warnUnlisted } from "../../app/search.ts";
import { Run } from "../run.ts";
import { latestRevision } from "../snapshot.ts";
import { warmUp } from "../change/open_app.ts";
import type { AppResource, InspectOptions, ReadOptions } from "../types.ts";

/** Every object that carries an app's label, with its owner and its readiness by the built-in rules. */
export function inspect(connection: Cluster, options: InspectOptions): Promise<AppResource[]> {
  const { filter, kinds } = options;
  return readingApp(connection, options, async (app, run) => {
    const { cluster } = run;
    const bodies = (type: ResourceType): boolean => options.bodies || hasBuiltInReadiness(type);
    const [found] = await Promise.all([
      findObjects(cluster, app, { search: options.search, kinds, bodies, emit: run.emit, signal: run.signal }),
      options.bodies && learnRevisions(cluster, [app], run),
    ]);
    warnUnlisted(found, run.emit);
    const { objects } = found;
    for (const object of objects) run.masker.learn(object);
    const now = cluster.now();
    return objects.filter((object) => passesFilter(filter, object, { now })).map((object) => presented(object, run));
  });
}

/** Runs a workflow that only reads one app. */
export function readingApp<T>(
  connection: Cluster,
  options: ReadOptions & { mask?: boolean },
  read: (app: App, run: Run) => Promise<T>,
): Promise<T> {
  const run = new Run(connection, { ...options, view: { mask: options.mask } });
  const { cluster } = run;
  return run.guard(async () => {
    const app = requireApp(cluster, options.app, { signal: run.signal });
    warmUp(cluster, run);
    return await read(await app, run);
  });
}

export function presented(live: Resource, run: Run): AppResource {
  const resource = withoutHistory(withoutIdentity(live));
  return {
    resource: run.view.mask === false ? resource : run.masker.resource(resource),
    owner: isOwned(live) ? "kapp" : "cluster",
    readiness: run.readiness(builtInReadiness(live)),
  };
}

/**
 * Makes the run mask by the Configs and decrypted values in the apps' latest revisions. This replaces the run's masker,
 * so call it before `masker.learn`.
 */
export async function learnRevisions(cluster: Cluster, apps: readonly App[], run: Run): Promise<void> {
  if (run.view.mask === false) return;
  const found = await Promise.all(apps.map((app) => latestRevision(cluster, app, run).catch(() => undefined)));
  const revisions = found.filter((revision) => revision !== undefined);
  run.learn(
    mergeConfigs(revisions.flatMap(({ userConfigs }) => userConfigs)),
    revisions.flatMap(({ manifests }) => manifests),
  );
}

/** Teaches the run the values of the app's Secrets, as far as the account may read them, so that it can hide them elsewhere. */
export async function learnSecrets(cluster: Cluster, app: App, run: Run): Promise<void> {
  if (run.view.mask === false) return;
  const { objects } = await findObjects(cluster, app, {
    kinds: [KIND.secret],
    bodies: () => true,
    search: { ignoreFailingApiServices: true, scopeToKnownNamespaces: false },
    emit: () => {},
    signal: run.signal,
  });
  for (const secret of objects) run.masker.learn(secret);
}
