// Replays recordings of Carvel kapp. fixtures/transcripts/README.md describes the variables that steer it.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { clusterTest } from "../support/cluster.ts";
import { needsShared, sharedPath } from "../support/shared.ts";
import { loadTranscripts } from "../transcripts/load.ts";
import { replay, replayEnvironment } from "../transcripts/replay.ts";
import { verdictsOn } from "../transcripts/verdict.ts";

const AT_ONCE = 4;

/** These give kapp only a second or so. If one loses that race beside the others, it is run again alone. */
const RACES = /sleep|timeout/;

const compat = !Deno.env.has("TRANSCRIPTS_NATIVE");
const only = new RegExp(Deno.env.get("TRANSCRIPTS_ONLY") ?? "");
const saveTo = Deno.env.get("TRANSCRIPTS_SAVE");

const mismatches = (verdicts) => verdicts.filter(({ result }) => result === "mismatch");

async function replayAll(t, transcripts) {
  const env = replayEnvironment(t, { compat });
  const verdicts = new Map();
  const check = async (transcript) =>
    verdicts.set(transcript, verdictsOn(transcript, await replay(transcript, { t, env })));
  const queue = transcripts.values();
  await Promise.all(Array.from({ length: AT_ONCE }, async () => {
    for (const transcript of queue) await check(transcript);
  }));
  for (const transcript of transcripts) {
    const races = transcript.commands.some(({ text }) => RACES.test(text));
    if (races && mismatches(verdicts.get(transcript)).length > 0) await check(transcript);
  }
  return transcripts.map((transcript) => ({ name: transcript.name, verdicts: verdicts.get(transcript) }));
}

clusterTest("every recorded command does what Carvel kapp did, or differs as written down", async (t) => {
  const transcripts = loadTranscripts(sharedPath("compat", "transcripts")).filter(({ name }) => only.test(name));
  assert.ok(transcripts.length > 0);
  const results = await replayAll(t, transcripts);

  const all = results.flatMap(({ verdicts }) => verdicts);
  const count = (wanted) => all.filter(({ result }) => result === wanted).length;
  console.log(
    `${transcripts.length} transcripts, ${all.length} commands, ${compat ? "with" : "without"} --compat: ` +
      `${count("same")} match, ${count("different")} differ as written down, ${count("mismatch")} differ otherwise.`,
  );
  for (const { name, verdicts } of saveTo ? results : []) {
    const entries = mismatches(verdicts).map(({ entry }) => entry);
    if (entries.length > 0) writeFileSync(join(saveTo, `${name}.txt`), entries.join("\n"));
  }
  const report = mismatches(all).map(({ report }) => report).join("\n");
  if (compat) assert.ok(report === "", `\n${report}`);
  else console.log(report);
}, { exclusive: true, ...needsShared("compat", "transcripts") });
