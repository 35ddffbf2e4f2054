// What a purge that a person asks for must reach.
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { some } from "@surgkit/base/internal";
import { picturesIn } from "../derived/provenance.js";
import { purgeWithdrawn } from "../derived/store-index.js";
import { inRealFolder } from "../manifest/finder.js";
import { locateParts } from "../open.js";
import type { Range } from "../ranges.js";
import { footageId } from "../source.js";
import { SourceOpener } from "../source-opener.js";
import type { Span } from "../time.js";
import { readRecord, recordedIds } from "./record.js";
import { refresh } from "./refresh.js";

/** The footage at `path`, and whatever its folders held before images were added or removed. Its location is recorded. */
export async function footageAt(
  path: string,
  span: Span | undefined,
  task: TaskOptions,
): Promise<{ id: string; pictures?: Range[] }[]> {
  const [{ parts, manifest }, opener] = [await locateParts(path, task), new SourceOpener(task)];
  const [found, folders] = [picturesIn(parts, span), new Set<string>()];
  for (const [rank, { source }] of parts.entries()) {
    await refresh(footageId(source), opener, { source, openedVia: manifest && { path, rank } });
    if (source.series && source.series.id === source.id) folders.add(await inRealFolder(source.path));
  }
  for (const id of folders.size > 0 ? await recordedIds() : []) {
    const isEarlier =
      !found.some((own) => own.id === id) && (await readRecord(id)).locations.some(({ path }) => folders.has(path));
    if (isEarlier) found.push({ id });
  }
  return found;
}

/** Reads every known manifest again. Returns how many stored entries that withdrew. One that fails does not stop the others. */
export async function purgeAllWithdrawn(task: TaskOptions): Promise<number> {
  const [opener, failures] = [new SourceOpener(task), new Map<string, SurgkitError>()];
  let total = 0;
  for (const id of await recordedIds()) {
    try {
      const { record, removed, notices } = await refresh(id, opener);
      total += removed + (await purgeWithdrawn(record)).removed;
      if (notices.length > 0) throw new SurgkitError("WRITE_FAILED", notices.join(" "));
    } catch (error) {
      if (!(error instanceof SurgkitError)) throw error;
      failures.set(error.message, error);
    }
  }
  const [first] = failures.values();
  if (!first) return total;
  throw new SurgkitError(first.code, `${some([...failures.keys()], 3)} All other hidden footage was purged.`, {
    cause: first,
  });
}
