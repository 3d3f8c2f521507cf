import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fixturePath } from "../support/paths.ts";
import { type Outcome, parseSteps } from "./format.ts";

/**
 * `recorded` is what Carvel kapp did, and `different` what this implementation does instead, on purpose. `native` is
 * what it does without `--compat`, where that is something else again.
 */
export type Command = { number: number; text: string; recorded: Outcome; different?: Outcome; native?: Outcome };

/** A transcript that needs no cluster has no namespace. */
export type Transcript = { name: string; dir: string; namespace?: string; compat: boolean; commands: Command[] };

/** Where a mode's differences are, within `fixtures/transcripts`. */
export function differencesFile({ name, compat }: Pick<Transcript, "name" | "compat">): string {
  return compat ? `${name}.txt` : `native/${name}.txt`;
}

function addDifferences({ name, commands }: Transcript, { compat }: { compat: boolean }): void {
  const path = fixturePath("transcripts", differencesFile({ name, compat }));
  const heading = new RegExp(`^Command (\\d+)\\. (?:${compat ? "Defect|Design|Request|Wording" : "Default"}): \\S`);
  if (!existsSync(path)) return;
  for (const { notes, command, outcome } of parseSteps(readFileSync(path, "utf8"))) {
    const number = Number(heading.exec(notes[0])?.[1]);
    assert.ok(number, `${name}: the difference for "${command}" must give its number and its reason`);
    assert.equal(command, commands[number - 1]?.text, `${name}: command ${number} is another one`);
    commands[number - 1][compat ? "different" : "native"] = outcome;
  }
}

/** The recordings in a folder, each with its differences from `fixtures/transcripts`. */
export function loadTranscripts(folder: string, { compat }: { compat: boolean }): Transcript[] {
  return readdirSync(folder).filter((name) => /^\d\d-/.test(name)).sort().map((name) => {
    const dir = join(folder, name);
    const text = readFileSync(join(dir, "transcript.txt"), "utf8");
    const namespace = /^# env: KAPP_NAMESPACE=(\S+)/m.exec(text)?.[1];
    const commands = parseSteps(text).map((step, i) => ({ number: i + 1, text: step.command, recorded: step.outcome }));
    const transcript = { name, dir, namespace, compat, commands };
    addDifferences(transcript, { compat: true });
    if (!compat) addDifferences(transcript, { compat });
    return transcript;
  });
}
