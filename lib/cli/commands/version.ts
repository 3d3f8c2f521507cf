import { COMPATIBLE_VERSION, IMPLEMENTATION, VERSION } from "../../base/version.ts";
import type { Invocation } from "../invocation.ts";

export function runVersion({ output }: Invocation): void {
  output.block(`kapp version ${COMPATIBLE_VERSION}\n${IMPLEMENTATION} ${VERSION}\n`);
}
