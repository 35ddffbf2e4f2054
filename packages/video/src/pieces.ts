// Finds which of a recording's files are pieces of one stream, and lays files out on its clock.
import { stat } from "node:fs/promises";
import type { TaskOptions } from "@surgkit/base";
import { getOrInsert } from "@surgkit/base/internal";
import { openSplitStream } from "./file/split-stream.js";
import type { Source } from "./source.js";
import { addSeconds } from "./time.js";

export type ListedFiles = readonly { path: string; gap: number }[];

const isFile = async (path: string): Promise<boolean> => (await stat(path).catch(() => undefined))?.isFile() ?? false;

/** When a source starts, where the one before it ends at `end`. */
export function startAfter(end: number, gap: number, source?: Pick<Source, "piece">): number {
  const overlap = source?.piece?.overlap ?? 0;
  return addSeconds(end, overlap > 0 ? -overlap : gap);
}

/** It looks at each list once, and no further into it than it is asked to. */
export class PieceFinder {
  readonly #lists = new Map<string, (Source | undefined)[]>();

  constructor(private readonly task: TaskOptions) {}

  /** The file at `rank`, if it is a piece. A gap between two files says that they are not one stream. */
  async at(files: ListedFiles, rank: number): Promise<Source | undefined> {
    if (files.length < 2) return undefined;
    const found = getOrInsert(this.#lists, JSON.stringify(files.map(({ path, gap }) => [path, gap])), () => []);
    while (found.length <= rank) {
      const [first, paths] = [found.length, [] as string[]];
      for (const { path, gap } of files.slice(first)) {
        if ((paths.length > 0 && gap > 0) || !(await isFile(path))) break;
        paths.push(path);
      }
      const pieces = await openSplitStream(paths, this.task);
      found.splice(first, Math.max(1, pieces.length), ...(pieces.length > 0 ? pieces : [undefined]));
    }
    return found[rank];
  }
}

/** For each file that is a piece: the seconds until the next file's own clock starts, and whether it continues the last. */
export async function measurePieces(
  files: ListedFiles,
  task: TaskOptions,
): Promise<({ duration: number; continues: boolean } | undefined)[]> {
  const [finder, pieces] = [new PieceFinder(task), [] as (Source | undefined)[]];
  for (const rank of files.keys()) pieces.push(await finder.at(files, rank));
  return pieces.map(
    (source, rank) =>
      source && {
        duration: Math.max(0, startAfter(source.duration, 0, pieces[rank + 1])),
        continues: source.piece!.rank > 0,
      },
  );
}
