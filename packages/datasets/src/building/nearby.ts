// Sets of version 1 do not say where their sources are, so those are looked for around the set.
import { readdir } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";

/** Enough for any project, and few enough that a set in a home folder is read at once. */
const MOST_FOLDERS = 2000;
const DEPTH = 3;

/** The folders in and beside the one that holds `set`, and under the working folder, with the names in each. */
export async function foldersNear(set: string): Promise<Map<string, string[]>> {
  const project = dirname(resolve(set));
  const found = new Map<string, string[]>();
  const walk = async (depths: Map<string, number>): Promise<void> => {
    // The map grows as it is read.
    for (const [path, depth] of depths) {
      if (found.size === MOST_FOLDERS) return;
      if (found.has(path)) continue;
      const entries = await readdir(path, { withFileTypes: true }).catch(() => []);
      const names = entries.map(({ name }) => name);
      found.set(path, names);
      if (depth === DEPTH || names.includes(".build")) continue;
      for (const entry of entries)
        if (!entry.isFile() && !/^(\.|node_modules$)/.test(entry.name)) depths.set(join(path, entry.name), depth + 1);
    }
  };
  await walk(new Map([[project, 0]]));
  await walk(new Map([[dirname(project), 1]]));
  await walk(new Map([[process.cwd(), 1]]));
  return found;
}
