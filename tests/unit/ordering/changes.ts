import { refOf } from "../../../lib/resource/resource.ts";

/** A change of a manifest from `support/manifests.ts`, in the namespace `shop` unless it names one, or "" for none. */
export function change(op, object, fields = {}) {
  const resource = placed(object);
  const sides = op === "delete" ? { live: resource } : { manifest: { resource }, desired: resource };
  return { op, wait: "noop", strategy: "", ref: refOf(resource), ...sides, ...fields };
}

export function placed({ metadata: { namespace = "shop", ...metadata }, ...fields }) {
  return { ...fields, metadata: { ...metadata, ...namespace && { namespace } } };
}

/** Every pair `[a, b]` of changes in which `a` waits for `b`, directly or not, as `a>b`. */
export function waits({ waitsFor }, count) {
  return Array.from({ length: count }, (_, from) => {
    const reached = new Set(waitsFor[from]);
    for (const node of reached) for (const next of waitsFor[node]) reached.add(next);
    return [...reached].filter((to) => to < count).map((to) => `${from}>${to}`);
  }).flat().sort();
}
