/** Finds modules that import each other, directly or through others. Types and `import()` count too. */
import { dirname, join } from "node:path";

const RELATIVE_IMPORT = /\b(?:from |import |import\(\s*)"(\.\.?\/[^"]+)"/g;

function modulesIn(directory: string): string[] {
  return [...Deno.readDirSync(directory)].flatMap(({ name, isDirectory }) => {
    const path = join(directory, name);
    return isDirectory ? modulesIn(path) : name.endsWith(".ts") ? [path] : [];
  });
}

/** Each circle is a list of files that ends with its first. */
export function importCircles(directory: string): string[][] {
  const circles: string[][] = [];
  const unvisited = new Set(modulesIn(directory).sort());
  function visit(file: string, importers: string[]): void {
    if (importers.includes(file)) circles.push([...importers.slice(importers.indexOf(file)), file]);
    if (!unvisited.delete(file)) return;
    for (const [, specifier] of Deno.readTextFileSync(file).matchAll(RELATIVE_IMPORT)) {
      visit(join(dirname(file), specifier), [...importers, file]);
    }
  }
  for (const file of unvisited) visit(file, []);
  return circles;
}
