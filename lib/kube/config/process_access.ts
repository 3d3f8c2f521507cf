// The two things that the library asks of its own process. Neither ever leads to a permission prompt.
import type { Env } from "./files.ts";

type Permission = { name: "sys"; kind: "ca" } | { name: "env"; variable: string };
type Globals = {
  Deno?: { permissions: { querySync(permission: Permission): { state: string } } };
  process: { env: Env };
};

const globals = globalThis as unknown as Globals;
const PROXY_VARIABLES = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"].flatMap((
  name,
) => [name, name.toLowerCase()]);

/** Node has no permissions to ask for. */
export function isPermitted(permission: Permission): boolean {
  return (globals.Deno?.permissions.querySync(permission).state ?? "granted") === "granted";
}

/** The proxies and authorities that the runtime's own `fetch` would use. */
export function fetchVariables(): Env {
  const readable = [...PROXY_VARIABLES, "DENO_CERT", "NODE_EXTRA_CA_CERTS"]
    .filter((variable) => isPermitted({ name: "env", variable }));
  return Object.fromEntries(readable.map((name) => [name, globals.process.env[name]]).filter(([, value]) => value));
}
