// @ts-check
/** @import { Batch, OrderedChange } from "../wire.ts" */
import { changeTag } from "./code.js";
import { arrange, h } from "./dom.js";
import { linkWith } from "./route.js";
import { resourceName } from "./widgets.js";
import { counted, keyOf, matcher, searchText } from "./words.js";

const SVG = "http://www.w3.org/2000/svg";
/** How far below a box's top its edges meet it, which is the middle of its caption. */
const PORT = 16;

/**
 * Batches as boxes in a column for each step, with an edge from each to those that wait for it.
 *
 * @param {Batch[]} batches
 * @param {{ showOperations: boolean; signal: AbortSignal }} options
 */
export function graph(batches, { showOperations, signal }) {
  const boxes = batches.map((batch) => box(batch, showOperations));
  const edges = batches.flatMap(({ after }, to) =>
    after.map((from) => ({ from, to, path: document.createElementNS(SVG, "path") }))
  );
  const wires = document.createElementNS(SVG, "svg");
  wires.ariaHidden = "true";
  for (const { path } of edges) wires.append(path);
  const columns = [...Map.groupBy(boxes, (_, index) => batches[index].step)].sort(([a], [b]) => a - b)
    .map(([step, members]) =>
      h("section", { class: "step" }, [h("h2", {}, `Step ${step + 1}`), ...members.map(({ element }) => element)])
    );
  const canvas = h("div", { class: "graph" }, [wires, ...columns]);

  function drawEdges() {
    const places = boxes.map(({ element }) => ({
      left: element.offsetLeft,
      right: element.offsetLeft + element.offsetWidth,
      y: element.offsetTop + PORT,
    }));
    for (const { from, to, path } of edges) path.setAttribute("d", wire(places[from], places[to]));
  }
  const resizes = new ResizeObserver(drawEdges);
  for (const { element } of boxes) resizes.observe(element);
  signal.addEventListener("abort", () => resizes.disconnect());

  return {
    element: h("div", { class: "scroll" }, canvas),
    /** @param {{ search: string; selected?: OrderedChange }} state */
    show({ search, selected }) {
      const focus = batches.findIndex(({ changes }) => selected && changes.includes(selected));
      const related = focus < 0 ? undefined : relatives(batches, focus);
      const matches = matcher(search);
      boxes.forEach((box, index) => box.show({ matches, selected, faded: related?.has(index) === false }));
      for (const { from, to, path } of edges) {
        path.classList.toggle("lit", Boolean(related?.has(from) && related.has(to)));
      }
      requestAnimationFrame(() => canvas.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" }));
    },
  };
}

/**
 * @param {{ right: number; y: number }} from
 * @param {{ left: number; y: number }} to
 */
function wire(from, to) {
  const middle = (from.right + to.left) / 2;
  const curve = `M${from.right},${from.y} C${middle},${from.y} ${middle},${to.y} ${to.left - 1},${to.y}`;
  return `${curve} m-5,-4 l5,4 l-5,4`;
}

/**
 * A batch, all that it waits for and all that waits for it. One pass each way finds them, as batches come in order.
 *
 * @param {Batch[]} batches
 * @param {number} focus
 */
function relatives(batches, focus) {
  const [earlier, later] = [new Set([focus]), new Set([focus])];
  for (let index = focus; index >= 0; index--) {
    if (earlier.has(index)) { for (const other of batches[index].after) earlier.add(other); }
  }
  batches.forEach(({ after }, index) => after.some((other) => later.has(other)) && later.add(index));
  return earlier.union(later);
}

/**
 * @param {Batch} batch
 * @param {boolean} showOperations
 */
function box({ changes }, showOperations) {
  const items = changes.map((change) => {
    const onclick = () => location.assign(linkWith({ select: keyOf(change.ref) }));
    const label = [showOperations && changeTag(change.op), resourceName(change.ref)];
    const button = h("button", { type: "button", "data-item": true, onclick }, label);
    return { change, button, element: h("li", {}, button) };
  });
  const kinds = [...new Set(changes.map(({ ref }) => ref.kind))];
  const count = h("span", { class: "tag" });
  const title = h(
    "span",
    { title: kinds.join(", ") },
    kinds.length > 2 ? counted(kinds.length, "kind") : kinds.join(", "),
  );
  const list = h("ul");
  const element = h("div", { class: "box card" }, [h("h3", {}, [title, count]), list]);
  return {
    element,
    /** @param {{ matches: (text: string) => boolean; selected?: OrderedChange; faded: boolean }} state */
    show({ matches, selected, faded }) {
      const shown = items.filter(({ change }) => matches(`${searchText(change.ref)} ${change.op}`));
      arrange(list, shown.map(({ element }) => element));
      for (const { change, button } of shown) button.ariaCurrent = change === selected ? "true" : null;
      count.textContent = shown.length < items.length ? `${shown.length} of ${items.length}` : String(items.length);
      element.classList.toggle("faded", faded || shown.length === 0);
    },
  };
}
