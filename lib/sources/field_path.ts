export type FieldPath = readonly (string | number)[];

/** `spec.containers[0].env`, with keys that hold punctuation as `labels["a.b/c"]`. */
export function formatFieldPath(path: FieldPath): string {
  return path.map((step, index) => {
    if (typeof step === "number" || !/^[\w-]+$/.test(step)) return `[${JSON.stringify(step)}]`;
    return index === 0 ? step : `.${step}`;
  }).join("");
}
