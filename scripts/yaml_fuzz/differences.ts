import { equal } from "../../lib/base/json.ts";
import { generateSpec } from "./generate.ts";
import { kappReading, kubectlReadings, type Reading } from "./readings.ts";

export type Difference = { seed: number; text: string; kubectl: Reading; kapp: Reading };

/** kubectl drops what follows `...` and reads more documents after `---`, so its one answer is not the whole text's. */
const DOCUMENT_MARKER = /^(?:---|\.\.\.)/m;

/** The seeds whose text kubectl reads, and kapp refuses or reads otherwise. kapp may read what kubectl refuses. */
export async function findDifferences(
  from: number,
  count: number,
): Promise<{ compared: number; differences: Difference[] }> {
  const texts = Array.from({ length: count }, (_, index) => generateSpec(from + index));
  const readings = await kubectlReadings(texts);
  const comparable = texts
    .map((text, index) => ({ seed: from + index, text, kubectl: readings[index], kapp: kappReading(text) }))
    .filter(({ text, kubectl }) => kubectl && !DOCUMENT_MARKER.test(text));
  return { compared: comparable.length, differences: comparable.filter(({ kubectl, kapp }) => !equal(kubectl, kapp)) };
}
