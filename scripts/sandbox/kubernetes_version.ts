/** A Kubernetes version here is always a minor one, such as `1.29`. */
import { readSettings } from "./layout.ts";
import { KUBERNETES_MINOR } from "./program_catalog.ts";
import { SandboxError } from "./sandbox_error.ts";

/** The oldest version that kapp is tested on. */
export const OLDEST_KUBERNETES = "1.25";

export function isAtLeast(version: string, minimum: string): boolean {
  return version.localeCompare(minimum, "en", { numeric: true }) >= 0;
}

/** Gives the text back if the sandbox can run that version. `source` is the flag or variable that it came from. */
export function checkedVersion(text: string, source: string): string {
  if (/^1\.[1-9]\d*$/.test(text) && isAtLeast(text, OLDEST_KUBERNETES)) return text;
  throw new SandboxError(
    `${source} must be a minor version from ${OLDEST_KUBERNETES} on, such as ${KUBERNETES_MINOR}, and not "${text}"`,
  );
}

/** The version that tests run on: that of KAPP_TEST_KUBERNETES or of the running KAPP_TEST_SANDBOX, which must agree. */
export function testedKubernetes(): string {
  const [asked, dir] = ["KAPP_TEST_KUBERNETES", "KAPP_TEST_SANDBOX"].map((name) => Deno.env.get(name));
  const running = dir ? readSettings(dir).kubernetes : undefined;
  if (!asked) return running ?? KUBERNETES_MINOR;
  checkedVersion(asked, "KAPP_TEST_KUBERNETES");
  if (!dir || running === asked) return asked;
  throw new SandboxError(`KAPP_TEST_KUBERNETES is ${asked}, but the sandbox in ${dir} runs Kubernetes ${running}`);
}
