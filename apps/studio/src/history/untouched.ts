// An answer of version 1 records only a name and a time. Its recording is the same if nothing has been done to it since.
import { lstat, readdir, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Folder } from "../folder/folder.js";
import type { Located } from "../jobs/opened.js";

/** In milliseconds. It goes by the time of the last change, which a rename sets too, and which no program can put back. */
export async function lastTouched(folder: Folder, { path, sources }: Located): Promise<number> {
  let latest = (await lstat(path)).ctimeMs;
  for (const source of sources) {
    const frames = (await stat(source)).isDirectory() ? await readdir(source) : [];
    for (const file of [source, ...frames.map((name) => join(source, name))])
      latest = Math.max(latest, (await stat(file)).ctimeMs);
  }
  for (const file of [path, ...sources]) {
    for (let above = dirname(file); above !== folder.root && folder.holds(above); above = dirname(above)) {
      const own = await lstat(above);
      // A file that is added to a folder sets both its times, and a rename of the folder only one.
      if (own.isSymbolicLink() || own.ctimeMs !== own.mtimeMs) latest = Math.max(latest, own.ctimeMs);
    }
  }
  return Math.floor(latest);
}
