import { InputError } from "../base/errors.ts";
import { COMPATIBLE_VERSION } from "../base/version.ts";

const VERSION = /^(\d+(?:\.\d+)*)(?:-[\w.-]+)?(?:\+[\w.-]+)?$/;

/** Throws unless this release satisfies a Config's `minimumRequiredVersion`. */
export function checkMinimumVersion(minimum: string): void {
  if (minimum.startsWith("v")) throw new InputError("Must not have prefix 'v' (e.g. '0.8.0')");
  const wanted = VERSION.exec(minimum)?.[1].split(".").map(Number);
  if (!wanted) throw new InputError(`Expected a version such as '0.8.0', but was '${minimum}'`);
  const ours = COMPATIBLE_VERSION.split(".").map(Number);
  const shortfall = wanted.map((number, i) => number - (ours[i] ?? 0)).find((difference) => difference !== 0) ?? 0;
  if (shortfall > 0) {
    throw new InputError(
      `kapp version '${COMPATIBLE_VERSION}' does not meet the minimum required version '${minimum}'`,
    );
  }
}
