// A folder with a file of timelines for each operation.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { SurgkitError, type ErrorCode, type TaskOptions } from "@surgkit/base";
import { distinct, groupBy, inputFault, invalidArgument, readJson, some } from "@surgkit/base/internal";
import { listSegments, STAMP, writeTimeline, type ListedSegment, type Timeline } from "@surgkit/timeline/format";
import { fileNameOf } from "@surgkit/timeline/format/internal";
import { isProvenance, type Provenance, type Span } from "@surgkit/video";
import { NothingAllowed } from "@surgkit/video/internal";
import { SPOILS_ALL } from "../indexing/index-recordings.js";

export interface WrittenFolder {
  timelines: { operation: string; path: string; segments: ListedSegment[]; unknown: Span[]; notices: string[] }[];
  /** Operations that are excluded throughout, and so have none. */
  excluded: string[];
  /** Operations that could not be read or written. They did not stop the others. */
  failed: { operation: string; code: ErrorCode; message: string }[];
}

/** The footage of the timelines that are at `path`. It refuses any other file. */
async function footageAt(path: string): Promise<Provenance | undefined> {
  if (!existsSync(path)) return undefined;
  type Stored = Partial<Timeline> & { tasks?: (Partial<Timeline> | null)[] };
  const stored = (await readJson(path).catch(() => undefined)) as Stored | null | undefined;
  if (stored?.format !== STAMP.format)
    throw invalidArgument(`${path} is not a timeline, and would be lost. Move it, or write somewhere else.`);
  return [stored.footage, stored.tasks?.[0]?.footage].find(isProvenance);
}

const areApart = (a: Provenance, b: Provenance): boolean =>
  !a.origins.some(({ id }) => b.origins.some((other) => other.id === id));

/** Writes what `make` gives for each operation to `OPERATION.json`. */
export async function writeEach(
  folder: string,
  operations: readonly string[],
  make: (index: number) => Timeline[] | Promise<Timeline[]>,
  { signal }: TaskOptions,
): Promise<WrittenFolder> {
  const clash = [...groupBy(operations, (name) => fileNameOf(name, "json").normalize().toLowerCase()).values()].find(
    ({ length }) => length > 1,
  );
  if (clash) throw invalidArgument(`${some(clash)} would be written to one file. Rename one.`);
  const result: WrittenFolder = { timelines: [], excluded: [], failed: [] };
  for (const [index, operation] of operations.entries()) {
    signal?.throwIfAborted();
    const path = join(folder, fileNameOf(operation, "json"));
    try {
      const before = await footageAt(path);
      const timelines = await make(index);
      await writeTimeline(path, timelines);
      const notices = distinct(timelines.flatMap((own) => own.notices));
      if (before && timelines[0]?.footage && areApart(before, timelines[0].footage))
        notices.push("This has replaced a timeline of other footage that had the same name.");
      result.timelines.push({
        operation,
        path,
        segments: listSegments(timelines),
        unknown: timelines[0]?.unknown ?? [],
        notices,
      });
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof NothingAllowed) {
        result.excluded.push(operation);
        continue;
      }
      const { code, message } = inputFault(error);
      if (SPOILS_ALL.includes(code)) throw error;
      result.failed.push({ operation, code, message });
    }
  }
  const [first] = result.failed;
  if (first && result.timelines.length === 0) {
    const others =
      result.failed.length > 1
        ? ` The other operations failed too: ${some(result.failed.slice(1).map(({ operation }) => operation))}.`
        : "";
    throw new SurgkitError(first.code, first.message + others);
  }
  return result;
}
