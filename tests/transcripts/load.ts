import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fixturePath } from "../support/paths.ts";
import { type Outcome, parseSteps } from "./format.ts";

/** `recorded` is what Carvel kapp did, and `different` what this implementation does instead, on purpose. */
export type Command = { number: number; text: string; recorded: Outcome; different?: Outcome };

/** A transcript that needs no cluster has no namespace. */
export type Transcript = { name: string; dir: string; namespace?: string; commands: Command[] };

function addDifferences({ name, commands }: Transcript): void {
  const path = fixturePath("transcripts", `${name}.txt`);
  if (!existsSync(path)) return;
  for (const { notes, command, outcome } of parseSteps(readFileSync(path, "utf8"))) {
    const number = Number(/^Command (\d+)\. (?:Defect|Design|Request|Wording): \S/.exec(notes[0])?.[1]);
    assert.ok(number, `${name}: the difference for "${command}" must give its number and its reason`);
    assert.equal(command, commands[number - 1]?.text, `${name}: command ${number} is another one`);
    commands[number - 1].different = outcome;
  }
}

/** The recordings in a folder, each with its differences from `fixtures/transcripts`. */
export function loadTranscripts(folder: string): Transcript[] {
  return readdirSync(folder).filter((name) => /^\d\d-/.test(name)).sort().map((name) => {
    const dir = join(folder, name);
    const text = readFileSync(join(dir, "transcript.txt"), "utf8");
    const namespace = /^# env: KAPP_NAMESPACE=(\S+)/m.exec(text)?.[1];
    const commands = parseSteps(text).map((step, i) => ({ number: i + 1, text: step.command, recorded: step.outcome }));
    const transcript = { name, dir, namespace, commands };
    addDifferences(transcript);
    return transcript;
  });
}
