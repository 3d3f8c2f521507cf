// The library's calls that only read.
import { InputError } from "../../resource/errors.ts";
import type { Cluster } from "../../kube/cluster.ts";
import { listApps as listRecordedApps } from "../apps.ts";
import { findDrift } from "../drift.ts";
import { listHistory } from "../history.ts";
import { inspect as inspectApp } from "../inspect.ts";
import { appStatus } from "../status.ts";
import type { AppStatus, AppSummary, HistoryEntry, ReadOptions } from "../types.ts";
import { APP_RULES, checkOptions, LIST_RULES } from "./check_options.ts";
import { appRef, type Session, sessionOf } from "./connection.ts";
import { reporting } from "./events.ts";
import type { AppOptions, ListOptions } from "./options.ts";
import type { AppResource, Connection, Drift } from "./results.ts";

async function read<T>(
  workflow: (cluster: Cluster, options: ReadOptions & Pick<Session, "env">) => Promise<T>,
  { connection, options }: { connection: Connection; options: AppOptions },
): Promise<T> {
  const session = sessionOf(connection);
  const given = checkOptions(options, APP_RULES);
  const request = { app: appRef(session, given), env: session.env };
  return (await reporting(given, (hooks) => workflow(session.cluster, { ...request, ...hooks }))).result;
}

/** The apps of one namespace, or of all. */
export async function listApps(connection: Connection, options: ListOptions = {}): Promise<AppSummary[]> {
  const { cluster } = sessionOf(connection);
  const given = checkOptions(options, LIST_RULES);
  if (given.namespace && given.allNamespaces) {
    throw new InputError("The options 'namespace' and 'allNamespaces' exclude each other");
  }
  const query = {
    namespace: given.allNamespaces ? undefined : given.namespace ?? cluster.namespace,
    labels: given.labels,
  };
  return (await reporting(given, (hooks) => listRecordedApps(cluster, { ...query, ...hooks }))).result;
}

/**
 * Every object that carries an app's label, whole and masked.
 *
 * @throws {AppNotFoundError} As do `status`, `history` and `drift`.
 */
export function inspect(connection: Connection, options: AppOptions): Promise<AppResource[]> {
  return read((cluster, request) => inspectApp(cluster, { ...request, bodies: true }), { connection, options });
}

/** How an app is doing now, and why. An unhealthy app is a result, not an error. */
export function status(connection: Connection, options: AppOptions): Promise<AppStatus> {
  return read(appStatus, { connection, options });
}

/** An app's changes, newest first. */
export function history(connection: Connection, options: AppOptions): Promise<HistoryEntry[]> {
  return read(listHistory, { connection, options });
}

/** What has been changed or deleted since an app's last deploy. */
export function drift(connection: Connection, options: AppOptions): Promise<Drift[]> {
  return read(findDrift, { connection, options });
}
