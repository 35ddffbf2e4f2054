// What lets a job resume. None of it is in the output folder, and a record that is lost only costs its work again.
import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { digestJson, distinct, FileFormat, inputFault, writePrivately } from "@surgkit/base/internal";
import type { Store } from "@surgkit/features";
import {
  fingerprintOf,
  identifyRecording,
  isProvenance,
  whyWithdrawn,
  type Provenance,
  type Recording,
} from "@surgkit/video";
import { digestWindows, internalsOf } from "@surgkit/video/internal";
import { z } from "zod";
import type { Screener, Screening } from "../privacy/screener.js";

/** Raise it when the same screening would give another copy, or a record has other fields. */
const COPYING = 1;

export interface CopyRecord extends Screening {
  /** The `stampOf` each file that has been made by this screening. */
  copies: string[];
}

export interface SheetNote {
  /** A digest of all that the sheet was made from. */
  of: string;
  shown: Provenance;
}

const SHEET_NOTE = new FileFormat<SheetNote>({
  name: "surgkit-contact-sheet",
  version: 1,
  schema: z.object({ of: z.string(), shown: z.custom<Provenance>(isProvenance) }),
});

/** A digest of all that decides a copy. An id takes only a few pictures, so this reads them all, without decoding any. */
export async function recipeOf(recording: Recording, screener: Screener, task: TaskOptions): Promise<string> {
  const indices = Float64Array.from(recording.sample(recording.frameCount), ({ index }) => index);
  const onProgress: TaskOptions["onProgress"] = (progress) =>
    task.onProgress?.({ ...progress, stage: `Reading ${recording.path}`, unit: "frames" });
  const pictures = await digestWindows(recording, indices, 1, { signal: task.signal, onProgress });
  return digestJson([COPYING, screener.id, await fingerprintOf(recording), Buffer.from(pictures).toString("base64")]);
}

/** Tells a copy from any other, and from itself cut short. Undefined if it is absent, unreadable or withdrawn. */
export async function stampOf(video: string, { signal }: TaskOptions): Promise<string | undefined> {
  if (!existsSync(video)) return undefined;
  const ids = await identifyRecording(video, { signal }).catch((error: unknown) => void inputFault(error));
  return ids && `${ids.id} ${(await stat(video)).size}`;
}

/** A recipe's record, as an entry of the store, so that whatever purges the footage removes it too. */
export async function recordOf(
  { recording, recipe }: { recording: Recording; recipe: string },
  store: Store,
): Promise<{ read(): Promise<CopyRecord | undefined>; write(record: CopyRecord): Promise<unknown> }> {
  // The store takes the ends of a run of frames for all of it, and the recipe already stands for their pixels.
  const ends = internalsOf(recording).parts.flatMap((part) =>
    part.allowed.flatMap(({ start, end }) => distinct([start, end - 1]).map((at) => ({ index: part.indexAt(at) }))),
  );
  const entry = await store.entry(recording, ends, ["copy", recipe]);
  return {
    read: () => entry.read().then((bytes) => bytes && (JSON.parse(Buffer.from(bytes).toString()) as CopyRecord)),
    write: (record) => entry.write(Buffer.from(JSON.stringify(record)), { lasting: true }),
  };
}

export const readSheetNote = async (file: string): Promise<SheetNote | undefined> =>
  existsSync(file) ? SHEET_NOTE.read(file).catch((error: unknown) => void inputFault(error)) : undefined;

export const noteOf = (sheet: string): string => join(dirname(sheet), `.${basename(sheet, ".html")}.json`);

/** Whether a contact sheet is there, and shows nothing that has been excluded or masked since it was made. */
export async function isSheetCurrent(sheet: string, task: TaskOptions = {}): Promise<boolean> {
  const note = existsSync(sheet) ? await readSheetNote(noteOf(sheet)) : undefined;
  return note !== undefined && !(await whyWithdrawn(note.shown, task));
}

export const writeSheetNote = (file: string, note: SheetNote): Promise<void> =>
  writePrivately(file, JSON.stringify(SHEET_NOTE.stamp(note)));
