import type { Event } from "../resource/api_types.ts";

export type Warning = {
  reason: string;
  message: string;
  /** When it last happened, in Unix milliseconds; 0 if the event does not say. */
  time: number;
  container?: string;
  uid?: string;
};

/** An object that events may be about. Without a `uid`, events about any object of that name count. */
export type Subject = { kind: string; namespace: string; name: string; uid?: string };

/** Indexes Warning events once, and gives those about one object, newest first. */
export function indexWarnings(events: Event[]): (subject: Subject) => Warning[] {
  const bySubject = new Map<string, Event[]>();
  for (const event of events) {
    if (event.type === "Normal") continue;
    const { kind = "", namespace = "", name = "" } = event.involvedObject ?? {};
    const key = `${kind}/${namespace}/${name}`;
    const others = bySubject.get(key);
    if (others) others.push(event);
    else bySubject.set(key, [event]);
  }
  return ({ kind, namespace, name, uid }) =>
    (bySubject.get(`${kind}/${namespace}/${name}`) ?? [])
      .map(readWarning)
      .filter((warning) => !uid || !warning.uid || warning.uid === uid)
      .sort((a, b) => b.time - a.time);
}

function readWarning(event: Event): Warning {
  const time = event.series?.lastObservedTime ?? event.lastTimestamp ??
    event.eventTime ?? event.metadata.creationTimestamp;
  return {
    reason: event.reason ?? "Warning",
    message: (event.message ?? "").replace(/^\(combined from similar events\): /, "").trim(),
    time: Date.parse(time ?? "") || 0,
    container: /\{(.+)\}$/.exec(event.involvedObject?.fieldPath ?? "")?.[1],
    uid: event.involvedObject?.uid,
  };
}
