// One recording's copy, labels and contact sheet. Each is made only if what is there is not that already.
import { existsSync } from "node:fs";
import { chmod } from "node:fs/promises";
import { resolve } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { createAtomically, digestJson, distinct, type PseudonymKey } from "@surgkit/base/internal";
import type { Store } from "@surgkit/features";
import { writePage } from "@surgkit/report";
import { findTimelines, STAMP, type Timeline } from "@surgkit/timeline/format";
import { intersect, without } from "@surgkit/timeline/format/internal";
import { openRecording, readExclusions, type Recording } from "@surgkit/video";
import { CopyClock, internalsOf, writeCopy } from "@surgkit/video/internal";
import type { NamedRecording } from "../indexing/find-recordings.js";
import type { KnownOperation } from "../operations/known.js";
import type { Screener } from "../privacy/screener.js";
import { hideTime, type CopyFolder } from "./folder.js";
import type { CopyLabels } from "./labels.js";
import { picturesFor } from "./pictures.js";
import { readSheetNote, recordOf, stampOf, writeSheetNote, type CopyRecord } from "./records.js";
import type { DeidentifiedOperation, RemovedSpan, ScreenedRecording } from "./result.js";
import { sheetPage, type Sheet } from "./sheet.js";

export interface Workshop {
  folder: CopyFolder;
  key: PseudonymKey;
  screener: Screener;
  store: Store;
  labels: CopyLabels | undefined;
  task: TaskOptions;
}

export interface Original extends NamedRecording {
  recording: Recording;
  pseudonym: string;
  recipe: string;
}

/** Removes a pseudonym's files unless its copy is of this recipe. Gives the copy's stamp if it stays. */
export async function keepIfCurrent(
  original: Pick<Original, "recording" | "pseudonym" | "recipe">,
  { folder, store, task }: Pick<Workshop, "folder" | "store" | "task">,
): Promise<string | undefined> {
  const { pseudonym } = original;
  const { video, labels } = folder.filesOf(pseudonym);
  const stamp = await stampOf(video, task);
  if (stamp !== undefined && (await (await recordOf(original, store)).read())?.copies.includes(stamp)) return stamp;
  if (existsSync(video) || existsSync(labels))
    await folder.discard(
      pseudonym,
      "it is not known to be what the footage, its exclusions and the screening now give",
    );
  return undefined;
}

/** It is saved before any copy is begun, since it can take longer than the copy. */
async function screeningOf(original: Original, { screener, store, task }: Workshop): Promise<CopyRecord> {
  const [{ recording }, stored] = [original, await recordOf(original, store)];
  const known = await stored.read();
  if (known) return known;
  const { outside, masks } = await screener.screen(recording, task);
  const record = { outside: intersect(outside, [{ from: 0, to: recording.duration }]), masks, copies: [] };
  await stored.write(record);
  return record;
}

async function drawSheet(
  sheet: Sheet,
  { pseudonym, recipe, recording }: Original,
  made: { copy: Recording | undefined; clock: CopyClock; stamp: string | undefined },
  { folder, task }: Workshop,
): Promise<void> {
  const [{ note }, of] = [folder.filesOf(pseudonym), digestJson([recipe, made.stamp, sheet])];
  if (existsSync(sheet.sheet) && (await readSheetNote(note))?.of === of) return;
  const pictures = await picturesFor(sheet, { ...made, original: recording }, task);
  // No sheet is ever there without a note of what it shows.
  await folder.removeSheet(pseudonym);
  await writeSheetNote(note, { of, shown: pictures.shown });
  await createAtomically(sheet.sheet, async (temporary) => {
    await writePage(temporary, sheetPage(sheet, made.clock, pictures));
    await chmod(temporary, 0o600);
  });
}

/** `operation` is what the labels say of the original. The result has no `video` if nothing is left. */
export async function makeCopy(
  original: Original,
  operation: KnownOperation | undefined,
  workshop: Workshop,
): Promise<DeidentifiedOperation | ScreenedRecording> {
  const { name, path: source, recording, pseudonym } = original;
  const { folder, key, screener, store, labels, task } = workshop;
  const files = folder.filesOf(pseudonym);
  let stamp = await keepIfCurrent(original, workshop);
  const reused = stamp !== undefined;
  const record = await screeningOf(original, workshop);
  const { hidden, manifest } = await readExclusions(recording);
  const removed: RemovedSpan[] = [
    ...hidden.map((span) => ({ ...span, reason: "saved" as const })),
    ...without(record.outside, hidden).map((span) => ({ ...span, reason: "suggested" as const })),
  ].sort((a, b) => a.from - b.from);
  const screened = { name, source, removed, masks: record.masks, sheet: files.sheet };

  const clock = new CopyClock(internalsOf(recording), record.outside);
  if (!reused && clock.frameCount > 0) {
    await writeCopy(files.video, internalsOf(recording), clock, { ...task, masks: record.masks });
    stamp = await stampOf(files.video, task);
    if (stamp)
      await (await recordOf(original, store)).write({ ...record, copies: distinct([...record.copies, stamp]) });
  }
  if (stamp) await hideTime(files.video, stamp);
  const copy = clock.frameCount > 0 ? await openRecording(files.video, { signal: task.signal }) : undefined;

  let timelines: Timeline[] = [];
  if (labels) {
    if (copy && operation) timelines = await labels.timelinesOf(operation, pseudonym, copy, clock);
    await key.save(task);
    const document = `${JSON.stringify({ ...STAMP, operation: pseudonym, tasks: timelines })}\n`;
    await folder.setLabels(pseudonym, timelines.length > 0 ? document : undefined);
  } else if (existsSync(files.labels)) timelines = (await findTimelines(files.labels)) ?? [];

  const sheet: Sheet = {
    ...screened,
    source: resolve(source),
    video: copy && resolve(files.video),
    seconds: recording.duration,
    manifest,
    caveat: screener.caveat,
    timelines: timelines.map(({ task, classes }) => ({ task, classes })),
  };
  await drawSheet(sheet, original, { copy, clock, stamp }, workshop);
  if (!copy) return screened;
  const labelled = timelines.length > 0 && { labels: files.labels };
  return { ...screened, video: files.video, ...labelled, duration: copy.duration, reused };
}
