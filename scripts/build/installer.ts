import { join } from "node:path";
import { BuildError, ROOT } from "./support.ts";

/** The text of install.sh with `url` as the release that it installs by default. */
export function stampedInstaller(url: string): string {
  if (!/^(https?:\/\/[\w.~:/@%+=-]+)?$/.test(url)) throw new BuildError(`"${url}" is not a plain HTTP or HTTPS URL`);
  return Deno.readTextFileSync(join(ROOT, "install.sh")).replace(/^release_url=''$/m, `release_url='${url}'`);
}
