// A folder with a file of timelines for each operation.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { SurgkitError, type ErrorCode, type TaskOptions } from "@surgkit/base";
import { distinct, groupBy, inputFault, invalidArgument, readJson, some } from "@surgkit/base/internal";
import { listSegments, STAMP, writeTimeline, type ListedSegment, type Timeline } from "@surgkit/timeline/format";
import { fileNameOf } from "@surgkit/timeline/format/internal";
import type { Span } from "@surgkit/video";
import { SPOILS_ALL } from "../indexing/index-recordings.js";

export interface WrittenTimelines {
  timelines: { operation: string; path: string; segments: ListedSegment[]; unknown: Span[]; notices: string[] }[];
  /** Operations that could not be read or written. They did not stop the others. */
  failed: { operation: string; code: ErrorCode; message: string }[];
}

async function refuseOtherFile(path: string): Promise<void> {
  if (!existsSync(path)) return;
  const document = (await readJson(path).catch(() => undefined)) as { format?: unknown } | null | undefined;
  if (document?.format !== STAMP.format)
    throw invalidArgument(`${path} is not a timeline, and would be lost. Move it, or write somewhere else.`);
}

/** Writes what `make` gives for each operation to `OPERATION.json`. */
export async function writeEach(
  folder: string,
  operations: readonly string[],
  make: (index: number) => Timeline[] | Promise<Timeline[]>,
  { signal }: TaskOptions,
): Promise<WrittenTimelines> {
  const clash = [...groupBy(operations, (name) => fileNameOf(name, "json").normalize().toLowerCase()).values()].find(
    ({ length }) => length > 1,
  );
  if (clash) throw invalidArgument(`${some(clash)} would be written to one file. Rename one.`);
  const result: WrittenTimelines = { timelines: [], failed: [] };
  for (const [index, operation] of operations.entries()) {
    signal?.throwIfAborted();
    const path = join(folder, fileNameOf(operation, "json"));
    try {
      await refuseOtherFile(path);
      const timelines = await make(index);
      await writeTimeline(path, timelines);
      const notices = distinct(timelines.flatMap((own) => own.notices));
      result.timelines.push({
        operation,
        path,
        segments: listSegments(timelines),
        unknown: timelines[0]?.unknown ?? [],
        notices,
      });
    } catch (error) {
      signal?.throwIfAborted();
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
