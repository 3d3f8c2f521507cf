import { denoRuntime } from "./deno.ts";
import { nodeRuntime } from "./node.ts";
import type { Runtime } from "./runtime.ts";

export const runtime: Runtime = "Deno" in globalThis ? denoRuntime() : nodeRuntime();
