/** An object at generation 2. `type` is `apiVersion/Kind`. */
export function object(type, { metadata, ...body } = {}) {
  const slash = type.lastIndexOf("/");
  return {
    apiVersion: type.slice(0, slash),
    kind: type.slice(slash + 1),
    metadata: { name: "web", namespace: "shop", uid: "uid-web", generation: 2, ...metadata },
    ...body,
  };
}

/** A condition from `Type=Status`, with any further fields. */
export function condition(text, fields) {
  const [type, status] = text.split("=");
  return { type, status, ...fields };
}

/** A verdict on one line, such as `waiting: Pending`. */
export function summary({ state, reason, unblocks }) {
  return `${state}${unblocks ? ", unblocks" : ""}${reason ? `: ${reason}` : ""}`;
}
