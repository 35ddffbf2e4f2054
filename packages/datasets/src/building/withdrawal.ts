// For checking a built set against today's exclusions. What cannot be read is passed over: whoever uses it reports that.
import { readdir, realpath } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { listSources, openRecording, type OpenOptions, type Recording } from "@surgkit/video";
import { isHidden, unlessUnreadable } from "../records/footage.js";

/** The recording as it is today: `excluded` if none of it is left, and undefined if it cannot be read. */
export const reopenRecording = (path: string, options: OpenOptions): Promise<Recording | "excluded" | undefined> =>
  openRecording(path, options).catch((error: unknown) => (isHidden(error) ? "excluded" : unlessUnreadable(error)));

/** The files that a recording reads, with links resolved. */
export async function realFilesOf(recording: string): Promise<string[]> {
  const files = (await listSources(recording).catch(unlessUnreadable)) ?? [];
  return Promise.all(files.map((file) => realpath(file).catch(() => file)));
}

/** Enough for any project, and few enough that a set in a home folder is read at once. */
const MOST_FOLDERS = 2000;
const DEPTH = 3;

/**
 * Sets of version 1 do not say where their sources are, so those are looked for in these: the folders in and beside the
 * one that holds `set`, and under the working folder, with the names in each.
 */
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
