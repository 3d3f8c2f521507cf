/** The entry point under a launcher. Plugins, sops and ytt are to get the environment that the user gave. */
import { runProcess } from "../../lib/cli/process.ts";
import { NOHUP_VARIABLE, SAVED_PREFIX } from "./launch.ts";

function restoreEnvironment(): { nohup: boolean } {
  const nohup = Deno.env.has(NOHUP_VARIABLE);
  Deno.env.delete(NOHUP_VARIABLE);
  for (const [key, saved] of Object.entries(Deno.env.toObject())) {
    if (!key.startsWith(SAVED_PREFIX)) continue;
    const name = key.slice(SAVED_PREFIX.length);
    if (saved === "") Deno.env.delete(name);
    else Deno.env.set(name, saved.slice(1));
    Deno.env.delete(key);
  }
  return { nohup };
}

// On Node this is the launcher's own process, whose environment nothing has changed.
await runProcess("Deno" in globalThis ? restoreEnvironment() : {});
