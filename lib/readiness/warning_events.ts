import { textField } from "../resource/fields.ts";
import type { Resource } from "../resource/resource.ts";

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
export function indexWarnings(events: Resource[]): (subject: Subject) => Warning[] {
  const bySubject = new Map<string, Resource[]>();
  for (const event of events) {
    if (event.type === "Normal") continue;
    const key = ["kind", "namespace", "name"].map((part) => textField(event, "involvedObject", part) ?? "").join("/");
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

function readWarning(event: Resource): Warning {
  const time = textField(event, "series", "lastObservedTime") ?? textField(event, "lastTimestamp") ??
    textField(event, "eventTime") ?? event.metadata.creationTimestamp;
  return {
    reason: textField(event, "reason") ?? "Warning",
    message: (textField(event, "message") ?? "").replace(/^\(combined from similar events\): /, "").trim(),
    time: Date.parse(time ?? "") || 0,
    container: /\{(.+)\}$/.exec(textField(event, "involvedObject", "fieldPath") ?? "")?.[1],
    uid: textField(event, "involvedObject", "uid"),
  };
}
