import { builtInConfigDocument } from "../../rules/built_in.ts";
import { writeYaml } from "../../yaml/write.ts";
import type { Invocation } from "../invocation.ts";

export function runDeployConfig({ output }: Invocation): void {
  output.block(`---\n${writeYaml(builtInConfigDocument())}`, { data: true });
}
