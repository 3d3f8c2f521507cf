// @ts-check
/** @import { Batch } from "../wire.ts" */

/**
 * A place in a column: a batch's box, or a lane by which that batch's edges cross the column. Without lanes an edge
 * would pass behind a box and seem to end there. `after` are the slots of the column before that lead here.
 *
 * @typedef {{ batch: number; isLane: boolean; after: Slot[] }} Slot
 */

/**
 * A column of slots for each step. A slot sits level with those that lead to it, so that few edges cross.
 *
 * @param {Batch[]} batches
 */
export function columnsOf(batches) {
  /** @type {Slot[][]} */
  const columns = [];
  /** @type {Slot[][]} For each batch, its box and then its lanes. */
  const trails = [];

  /**
   * @param {number} step
   * @param {Slot} slot
   */
  function place(step, slot) {
    (columns[step] ??= []).push(slot);
    (trails[slot.batch] ??= []).push(slot);
  }

  batches.forEach(({ step, after }, batch) => {
    const sources = after.map((source) => {
      const [trail, start] = [trails[source], batches[source].step];
      while (start + trail.length < step) {
        place(start + trail.length, { batch: source, isLane: true, after: trail.slice(-1) });
      }
      return trail[step - start - 1];
    });
    place(step, { batch, isLane: false, after: sources });
  });

  for (let step = 1; step < columns.length; step++) {
    const rows = new Map(columns[step - 1].map((slot, row) => [slot, row]));
    const height = (/** @type {Slot} */ { after }) =>
      after.reduce((sum, slot) => sum + Number(rows.get(slot)), 0) / after.length;
    columns[step].sort((a, b) => height(a) - height(b));
  }
  return columns;
}
