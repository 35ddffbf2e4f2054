// An answer of version 1 records only a name and a time. Its recording is the same if nothing has been done to it since.
import { lstat, readdir, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Folder } from "../folder/folder.js";
import type { RecordingInfo } from "../jobs/recording-cache.js";

/** When any of its files last changed, in milliseconds. It uses ctime, which a rename sets and no program can put back. */
export async function lastChanged(folder: Folder, { path, sources }: RecordingInfo): Promise<number> {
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
