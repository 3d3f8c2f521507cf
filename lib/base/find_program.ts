import { statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { platform } from "node:process";

/** Where a program is on `env`'s PATH. Relative entries are skipped, so a checked-out repository cannot supply it. */
export function findProgram(name: string, env: Record<string, string | undefined>): string | undefined {
  const file = platform === "win32" ? `${name}.exe` : name;
  const folders = (env.PATH ?? env.Path ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  return folders.map((folder) => join(folder, file)).find(isProgram);
}

function isProgram(path: string): boolean {
  try {
    // Deno's `access` would need one more permission.
    const stats = statSync(path);
    return stats.isFile() && (platform === "win32" || (stats.mode & 0o111) !== 0);
  } catch {
    return false;
  }
}
