/** The entry point under a launcher. Plugins, sops and ytt are to get the environment that the user gave. */
import { runProcess } from "../../lib/cli/process.ts";
import { SAVED_PREFIX } from "./launch.ts";

for (const [key, saved] of Object.entries(Deno.env.toObject())) {
  if (!key.startsWith(SAVED_PREFIX)) continue;
  const name = key.slice(SAVED_PREFIX.length);
  if (saved === "") Deno.env.delete(name);
  else Deno.env.set(name, saved.slice(1));
  Deno.env.delete(key);
}

await runProcess();
