// @ts-check
/** @import { AppRef, DriftReport } from "../wire.ts" */
/** @import { SectionContext, SectionView } from "./app_view.js" */
import { superseding } from "./api.js";
import { diffCards } from "./code.js";
import { h } from "./dom.js";
import { age, emptyState, load, notices } from "./widgets.js";
import { counted } from "./words.js";

/**
 * What was changed or deleted since the last deploy.
 *
 * @param {AppRef} app
 * @param {SectionContext} context
 * @returns {SectionView}
 */
export function driftView(app, { signal }) {
  const element = h("div", { class: "column" });
  const nextSignal = superseding(signal);
  const check = () => void load(element, { path: "drift", app, signal: nextSignal(), render });

  /** @param {DriftReport} report */
  function render({ drifts, warnings }) {
    const tools = h("div", { class: "tools" }, [
      drifts.length > 0 && h("h2", {}, `${counted(drifts.length, "resource")} drifted`),
      h("span", { class: "muted" }, ["Checked ", age(new Date().toISOString())]),
      h("button", { type: "button", class: "end", onclick: check, "aria-keyshortcuts": "r" }, "Check again"),
    ]);
    const none = emptyState("No drift found", warnings.length === 0 && "The cluster matches the last deploy.");
    return [tools, ...notices({ warnings }), ...drifts.length > 0 ? diffCards(drifts) : [none]];
  }

  check();
  return { element: h("div", { class: "scroll" }, element) };
}
