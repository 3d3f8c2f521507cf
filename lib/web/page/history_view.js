// @ts-check
/** @import { AppRef, HistoryEntry, ResourceDiff } from "../wire.ts" */
/** @import { SectionContext, SectionView } from "./app_view.js" */
import { superseding } from "./api.js";
import { diffCards } from "./code.js";
import { fill, h } from "./dom.js";
import { appLink, parameter, setParameters } from "./route.js";
import { age, emptyState, load, mark, picker } from "./widgets.js";
import { briefDescription, span } from "./words.js";

/**
 * An app's changes, and the diff between any two whose revisions are kept.
 *
 * @param {AppRef} app
 * @param {SectionContext} context
 * @returns {SectionView}
 */
export function historyView(app, { signal }) {
  const element = h("div", { class: "page" });
  const detail = h("div", { class: "column" });
  const nextSignal = superseding(signal);
  /** @type {{ entry: HistoryEntry; link: HTMLElement }[]} */
  let items = [];

  function update() {
    const entries = items.map(({ entry }) => entry);
    if (entries.length === 0) return;
    const name = parameter("to") || (entries.find(({ restorable }) => restorable) ?? entries[0]).name;
    for (const { entry, link } of items) link.ariaCurrent = entry.name === name ? "true" : null;
    fill(detail, changeDetail(name, { app, entries, signal: nextSignal() }));
  }

  load(element, {
    path: "history",
    app,
    signal,
    /** @param {HistoryEntry[]} entries */
    render(entries) {
      if (entries.length === 0) {
        return emptyState("No changes are recorded", "Each deploy that changes the app adds one.");
      }
      items = entries.map((entry) => ({ entry, link: entryLink(entry, app) }));
      update();
      const list = h(
        "ol",
        { class: "timeline scroll", "aria-label": "Changes" },
        items.map(({ link }) => h("li", {}, link)),
      );
      return h("div", { class: "split" }, [list, h("div", { class: "scroll" }, detail)]);
    },
  });
  return { element, update };
}

/** @param {HistoryEntry} entry */
function outcomeMark({ successful }) {
  if (successful === undefined) return mark("busy", "Unfinished");
  return successful ? mark("good", "Succeeded") : mark("bad", "Failed");
}

/**
 * @param {HistoryEntry} entry
 * @param {AppRef} app
 */
function entryLink(entry, app) {
  const { name, startedAt, finishedAt, description, restorable } = entry;
  return h("a", { href: appLink(app, { section: "history", to: name }), "data-item": true }, [
    h("p", { class: "subject" }, [outcomeMark(entry), h("strong", {}, name), age(startedAt)]),
    h("p", { class: "muted", title: description }, briefDescription(description)),
    h("p", {}, [
      restorable && h("span", { class: "tag" }, "revision kept"),
      finishedAt && h("span", { class: "tag" }, `took ${span(Date.parse(finishedAt) - Date.parse(startedAt))}`),
    ]),
  ]);
}

/**
 * @param {string} name
 * @param {{ app: AppRef; entries: HistoryEntry[]; signal: AbortSignal }} options
 */
function changeDetail(name, { app, entries, signal }) {
  const index = entries.findIndex((entry) => entry.name === name);
  if (index < 0) return emptyState("There is no such change", "Old changes are deleted as new ones are recorded.");
  if (!entries[index].restorable) {
    return emptyState("No revision is kept for this change", "Revisions are kept for the latest successful deploys.");
  }
  const earlier = entries.slice(index + 1).find(({ restorable }) => restorable);
  const from = parameter("from") || earlier?.name || "";
  const others = entries.filter((entry) => entry.restorable && entry.name !== name)
    .map((entry) => ({ value: entry.name, text: `${entry.name} (${new Date(entry.startedAt).toLocaleString()})` }));
  const options = earlier ? others : [{ value: "", text: "nothing" }, ...others];
  const diffs = h("div", { class: "stack" });
  load(diffs, {
    path: "revision",
    app,
    query: { from, to: name },
    signal,
    render: (/** @type {ResourceDiff[]} */ found) =>
      found.length > 0 ? diffCards(found) : emptyState("The two revisions are the same"),
  });
  const heading = h("div", { class: "tools" }, [
    h("h2", {}, name),
    h("span", { class: "muted" }, "compared with"),
    picker("Compare with", { options, value: from, onPick: (from) => setParameters({ to: name, from }) }),
  ]);
  return [heading, diffs];
}
