/** Says how a namespace differs from what it should hold. Each function gives one line for each problem. */
import { isDeepStrictEqual } from "node:util";
import { holds, type KubeObject, nameOf } from "../harness/objects.ts";
import { UPDATE_STRATEGY, VERSIONED } from "./app.ts";

/** What was in the namespace before the app must be there still, and never have been written. */
export function disturbed(live: KubeObject[], bystanders: KubeObject[]): string[] {
  const versions = new Map(live.map(({ metadata }) => [metadata.uid, metadata.resourceVersion]));
  return bystanders.filter(({ metadata }) => versions.get(metadata.uid) !== metadata.resourceVersion)
    .map((object) => `${nameOf(object)} is not the app's, and was changed or deleted`);
}

export function without(live: KubeObject[], others: KubeObject[]): KubeObject[] {
  const uids = new Set(others.map(({ metadata }) => metadata.uid));
  return live.filter(({ metadata }) => !uids.has(metadata.uid));
}

/** `own` is all that the namespace holds besides the bystanders. */
export function differences(own: KubeObject[], manifests: KubeObject[]): string[] {
  const deployed = own.filter((object) => !object.metadata.ownerReferences && !isAppState(object));
  const unexplained = new Map(deployed.map((object) => [nameOf(object), object]));
  const problems: string[] = [];

  const versioned = manifests.find(({ metadata }) => metadata.annotations?.[VERSIONED] !== undefined)!;
  const copies = copiesOf(versioned, deployed);
  for (const [index, copy] of copies.entries()) {
    if (index > 0) unexplained.delete(nameOf(copy));
    if (isDeepStrictEqual(copy.data, copies[index + 1]?.data)) problems.push(`${nameOf(copy)} is a duplicate`);
  }
  const [bare, newest] = [versioned, copies[0] ?? versioned].map(({ metadata }) => JSON.stringify(metadata.name));

  for (const wanted of JSON.parse(JSON.stringify(manifests).replaceAll(bare, newest)) as KubeObject[]) {
    const live = unexplained.get(nameOf(wanted));
    unexplained.delete(nameOf(wanted));
    if (!live || live.metadata.deletionTimestamp) problems.push(`${nameOf(wanted)} is missing`);
    else if (!holds(live, wanted) || !isDeepStrictEqual(live.data, wanted.data)) {
      problems.push(`${nameOf(wanted)} differs from its manifest`);
    }
  }
  const records = own.filter(({ metadata }) => metadata.labels?.["kapp.k14s.io/is-app"] !== undefined);
  if (records.length !== 1) problems.push(`The app has ${records.length} records`);
  return [...problems, ...[...unexplained.keys()].map((name) => `${name} is left over`)];
}

/** An object that is in every manifest, and has no strategy that replaces it, must never have been deleted. */
export function recreated(live: KubeObject[], { first, manifests }: {
  first: KubeObject[];
  manifests: KubeObject[][];
}): string[] {
  const stays = (object: KubeObject) =>
    !object.metadata.annotations?.[UPDATE_STRATEGY] &&
    manifests.every((objects) => objects.some((other) => nameOf(other) === nameOf(object)));
  return without(first.filter(stays), live).map((object) => `${nameOf(object)} was deleted on the way`);
}

function isAppState({ metadata: { labels = {} } }: KubeObject): boolean {
  return "kapp.k14s.io/is-app" in labels || "kapp.k14s.io/is-app-change" in labels;
}

/** Newest first. */
function copiesOf(versioned: KubeObject, objects: KubeObject[]): KubeObject[] {
  const prefix = `${nameOf(versioned)}-ver-`;
  const number = (copy: KubeObject) => Number(nameOf(copy).slice(prefix.length));
  return objects.filter((object) => nameOf(object).startsWith(prefix)).sort((a, b) => number(b) - number(a));
}
