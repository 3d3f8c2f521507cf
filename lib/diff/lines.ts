// deno-lint-ignore no-import-prefix -- a script that imports the library does not see this project's import map.
import { diffArrays } from "npm:diff@10.0.1/lib/diff/array.js";

export type LineKind = "same" | "removed" | "added";

/** The numbers count from 0. On the side that lacks the line, it is the number of the next line there. */
export type DiffLine = { kind: LineKind; text: string; oldNumber: number; newNumber: number };

type Lines = readonly string[];

/** Up to this many pairs of lines, a full table is cheap, and it breaks ties exactly as Carvel kapp does. */
const TABLE_LIMIT = 1_000_000;

/** The search for a shortest diff grows with the square of this. */
const EDIT_LIMIT = 1000;

const ANCHOR_ABOVE = 500;

function repeat(kind: LineKind, count: number): LineKind[] {
  return new Array<LineKind>(count).fill(kind);
}

function replaceAll(a: Lines, b: Lines): LineKind[] {
  return repeat("removed", a.length).concat(repeat("added", b.length));
}

/** A longest common subsequence. Wherever it costs nothing, a removal comes first, then an addition. */
function byTable(a: Lines, b: Lines): LineKind[] {
  const width = b.length + 1;
  const common = new Uint16Array((a.length + 1) * width);
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      const at = i * width + j;
      common[at] = a[i] === b[j] ? common[at + width + 1] + 1 : Math.max(common[at + width], common[at + 1]);
    }
  }
  const kinds: LineKind[] = [];
  for (let i = 0, j = 0; i < a.length || j < b.length;) {
    const at = i * width + j;
    const removes = i < a.length && common[at] === common[at + width];
    const kind = removes ? "removed" : j < b.length && common[at] === common[at + 1] ? "added" : "same";
    kinds.push(kind);
    if (kind !== "added") i++;
    if (kind !== "removed") j++;
  }
  return kinds;
}

function bySearch(a: Lines, b: Lines): LineKind[] | undefined {
  return diffArrays([...a], [...b], { maxEditLength: EDIT_LIMIT })
    ?.flatMap(({ added, removed, count }) => repeat(added ? "added" : removed ? "removed" : "same", count));
}

/** The index of each line that occurs once. */
function uniqueLines(lines: Lines): Map<string, number> {
  const indexes = new Map<string, number>();
  lines.forEach((line, index) => indexes.set(line, indexes.has(line) ? -1 : index));
  return new Map([...indexes].filter(([, index]) => index >= 0));
}

type Anchor = { i: number; j: number; previous?: Anchor };

/** The longest series of lines that occur once on each side, in the same order on both. */
function anchorsOf(a: Lines, b: Lines): Anchor[] {
  const inB = uniqueLines(b);
  const ends: Anchor[] = [];
  for (const [line, i] of uniqueLines(a)) {
    const j = inB.get(line);
    if (j === undefined) continue;
    let low = 0;
    for (let high = ends.length; low < high;) {
      const middle = (low + high) >> 1;
      if (ends[middle].j < j) low = middle + 1;
      else high = middle;
    }
    ends[low] = { i, j, previous: ends[low - 1] };
  }
  const anchors: Anchor[] = [];
  for (let anchor = ends.at(-1); anchor; anchor = anchor.previous) anchors.push(anchor);
  return anchors.reverse();
}

/** Matches unique lines and compares the stretches between them. It is fast, but not always the shortest diff. */
function byAnchors(a: Lines, b: Lines): LineKind[] {
  const ends = [...anchorsOf(a, b), { i: a.length, j: b.length }];
  return ends.flatMap((end, index) => {
    const start = ends[index - 1] ?? { i: -1, j: -1 };
    const stretch = [a.slice(start.i + 1, end.i), b.slice(start.j + 1, end.j)] as const;
    const kinds = inMiddle(stretch, (a, b) => shortest(a, b) ?? byHalves(a, b));
    return index > 0 ? repeat("same", 1).concat(kinds) : kinds;
  });
}

/** The last resort, for long stretches that differ a lot and have no unique line. */
function byHalves(a: Lines, b: Lines): LineKind[] {
  if (a.length * b.length <= TABLE_LIMIT) return byTable(a, b);
  const [i, j] = [a.length >> 1, b.length >> 1];
  return byHalves(a.slice(0, i), b.slice(0, j)).concat(byHalves(a.slice(i), b.slice(j)));
}

/** Gives up where it would take too long. */
function shortest(a: Lines, b: Lines): LineKind[] | undefined {
  return a.length * b.length <= TABLE_LIMIT ? byTable(a, b) : bySearch(a, b);
}

/** Sets the common head and tail aside, and has `compare` deal with the rest. */
function inMiddle([a, b]: readonly [Lines, Lines], compare: (a: Lines, b: Lines) => LineKind[]): LineKind[] {
  const most = Math.min(a.length, b.length);
  let head = 0;
  while (head < most && a[head] === b[head]) head++;
  let tail = 0;
  while (head + tail < most && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  const [oldRest, newRest] = [a, b].map((lines) => lines.slice(head, lines.length - tail));
  const middle = head + tail === most ? replaceAll(oldRest, newRest) : compare(oldRest, newRest);
  return repeat("same", head).concat(middle, repeat("same", tail));
}

/**
 * Every line of both sides, in order. The diff is a shortest one, unless the sides are long and differ in more than a
 * thousand lines, or `anchored` is set and a side has more than 500.
 */
export function diffLines(before: Lines, after: Lines, { anchored = false } = {}): DiffLine[] {
  const quick = anchored && Math.max(before.length, after.length) > ANCHOR_ABOVE;
  const kinds = inMiddle([before, after], (a, b) => (quick ? undefined : shortest(a, b)) ?? byAnchors(a, b));
  let oldNumber = 0;
  let newNumber = 0;
  return kinds.map((kind) => {
    const line = { kind, text: kind === "added" ? after[newNumber] : before[oldNumber], oldNumber, newNumber };
    if (kind !== "added") oldNumber++;
    if (kind !== "removed") newNumber++;
    return line;
  });
}
