import { InputError } from "../../base/errors.ts";
import { COMPATIBLE_VERSION, IMPLEMENTATION, VERSION } from "../../base/version.ts";
import type { UserEntry } from "../config/kubeconfig_file.ts";
import { headerBytes, type Headers } from "../transport/wire.ts";

export type Impersonation = { as?: string; asGroups?: string[] };

/** The server names the field manager after what comes before the first slash. */
const USER_AGENT = `kapp/${COMPATIBLE_VERSION} ${IMPLEMENTATION}/${VERSION}`;

/** The headers that say who is asking. `as` and `asGroups` each replace the kubeconfig's setting. */
export function identityHeaders(user: UserEntry, { as, asGroups }: Impersonation): Headers {
  const name = as || user.as;
  const details: [string, string[]][] = [
    ["impersonate-uid", user["as-uid"] ? [user["as-uid"]] : []],
    ["impersonate-group", asGroups?.length ? asGroups : user["as-groups"] ?? []],
    ...Object.entries(user["as-user-extra"] ?? {})
      .map(([key, values]): [string, string[]] => [`impersonate-extra-${headerName(key)}`, values]),
  ];
  const given = details.filter(([, values]) => values.length > 0);
  if (!name && given.length > 0) {
    throw new InputError("requesting uid, groups or user-extra without impersonating a user", {
      hint: "Add --as USER.",
    });
  }
  if (name) given.push(["impersonate-user", [name]]);
  return {
    "user-agent": USER_AGENT,
    ...Object.fromEntries(given.map(([key, values]) => [key, values.map(headerValue)])),
  };
}

function headerName(key: string): string {
  return headerBytes(key).replace(/[^\w.-]/g, (byte) => `%${byte.charCodeAt(0).toString(16).padStart(2, "0")}`)
    .toLowerCase();
}

/** A value that a header cannot carry might be dropped on the way, and the request would run with our own rights. */
function headerValue(text: string): string {
  if (text === "" || text !== text.trim() || /\p{Cc}/u.test(text)) {
    throw new InputError(
      `cannot impersonate ${JSON.stringify(text)}: it is empty, or has spaces around it or control characters`,
    );
  }
  return headerBytes(text);
}
