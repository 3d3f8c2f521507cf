// @ts-check
/** @import { AppRef, AppStatus, Cause } from "../wire.ts" */
import { h } from "./dom.js";
import { appLink } from "./route.js";
import { mark, READINESS_TONES, resourceName } from "./widgets.js";
import { counted, keyOf } from "./words.js";

const MOST_SHOWN = 20;
const LOG_LINES = 3;

/**
 * Why an app is not healthy: the account that `kapp status` gives, with links to the evidence.
 *
 * @param {AppStatus | undefined} status
 */
export function diagnosis(status) {
  if (!status?.problems.length) return undefined;
  const { app, problems, health } = status;
  const explainedFirst = problems.toSorted((a, b) => Math.sign(b.causes.length) - Math.sign(a.causes.length));
  const items = explainedFirst.slice(0, MOST_SHOWN).map(({ ref, readiness, causes }) =>
    h("li", {}, [
      h("p", { class: "subject" }, [
        mark(READINESS_TONES[readiness.state], readiness.state),
        h("a", { href: appLink(app, { select: keyOf(ref) }) }, resourceName(ref)),
        h("span", { class: "muted" }, readiness.reason),
      ]),
      ...causes.map((cause) => causeItem(cause, app)),
    ])
  );
  const more = problems.length - items.length;
  const title = `Why ${counted(problems.length, "resource")} ${problems.length === 1 ? "is" : "are"} not ready`;
  return h("section", { class: `diagnosis ${health}`, "aria-label": "Why it is not ready" }, [
    h("h2", {}, title),
    h("ul", {}, items),
    more > 0 && h("a", { href: appLink(app, { problems: "1" }) }, `Find the other ${more} in the tree`),
  ]);
}

/**
 * @param {Cause} cause
 * @param {AppRef} app
 */
function causeItem({ reason, message, count, example, exitCode, logs }, app) {
  const facts = [
    count > 1 && counted(count, example.kind.toLowerCase()),
    exitCode !== undefined && !message.includes(`code ${exitCode}`) && `exit code ${exitCode}`,
  ];
  const pod = { select: keyOf({ ...example, apiVersion: "v1" }), container: example.container };
  const evidence = logs?.length ? { tab: "logs", text: "Open logs" } : { tab: "events", text: "Open events" };
  return h("div", { class: "cause" }, [
    h("p", {}, [
      h("strong", {}, reason),
      ` ${message} `,
      ...facts.map((fact) => fact && h("span", { class: "tag" }, fact)),
      example.kind === "Pod" && h("a", { href: appLink(app, { ...pod, tab: evidence.tab }) }, evidence.text),
    ]),
    Boolean(logs?.length) && h("pre", {}, logs?.slice(-LOG_LINES).join("\n")),
  ]);
}
