// What a program offers, as short statements under headings. Today's program may add some, and must lose none.
import assert from "node:assert/strict";
import { fixturePath } from "../support/paths.ts";

export type Facts = Record<string, string[]>;

export function note(facts: Facts, heading: string, statements: string[]): void {
  facts[heading] = [...new Set([...facts[heading] ?? [], ...statements])].sort();
}

export function recorded(name: string): Facts {
  return JSON.parse(Deno.readTextFileSync(fixturePath("release", `${name}.json`)));
}

export function assertKept(released: Facts, today: Facts): void {
  const lost = Object.entries(released).flatMap(([heading, statements]) =>
    statements.filter((statement) => !today[heading]?.includes(statement)).map((one) => `${heading}: ${one}`)
  );
  assert.ok(lost.length === 0, `The release had these, and today's program does not:\n${lost.join("\n")}`);
}

/** Fields whose keys come from Kubernetes or from the user, and not from kapp. */
const FOREIGN = /\.(before|after|sent|resource|recordLabels)$/;

/** The path and type of every value within, such as `.changes[].op: string`. */
export function shapeOf(value: unknown, path = ""): string[] {
  if (value === undefined) return [];
  if (Array.isArray(value)) return [`${path}: array`, ...value.flatMap((item) => shapeOf(item, `${path}[]`))];
  if (value === null) return [`${path}: null`];
  if (typeof value !== "object" || FOREIGN.test(path)) return [`${path}: ${typeof value}`];
  return Object.entries(value).flatMap(([key, item]) => shapeOf(item, `${path}.${key}`));
}
