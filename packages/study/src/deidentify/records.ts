// What lets a job resume. None of it is in the output folder, and a record that is lost only costs its work again.
import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import type { TaskOptions } from "@surgkit/base";
import { digestJson, FileFormat, homePath, inputFault, writePrivately } from "@surgkit/base/internal";
import { fingerprintOf, identifyRecording, isProvenance, type Provenance, type Recording } from "@surgkit/video";
import { digestWindows } from "@surgkit/video/internal";
import { z } from "zod";
import type { Screener, Screening } from "../privacy/screener.js";

/** Raise it when the same screening would give another copy. */
const COPYING = 1;

const span = z.object({ from: z.number(), to: z.number() });
const mask = z.object({ x: z.number(), y: z.number(), width: z.number(), height: z.number(), seen: span });

export interface CopyRecord extends Screening {
  /** The `stampOf` each file that has been made by this screening. */
  copies: string[];
}

const COPY_RECORD = new FileFormat<CopyRecord>({
  name: "surgkit-copy",
  version: 1,
  schema: z.object({ outside: z.array(span), masks: z.array(mask), copies: z.array(z.string()) }),
});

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

async function readIfSound<T>(format: FileFormat<T>, file: string): Promise<T | undefined> {
  return existsSync(file) ? format.read(file).catch((error: unknown) => void inputFault(error)) : undefined;
}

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

const fileOf = (recipe: string): string => homePath("copies", `${recipe}.json`);

export const readCopyRecord = (recipe: string): Promise<CopyRecord | undefined> =>
  readIfSound(COPY_RECORD, fileOf(recipe));

export const writeCopyRecord = (recipe: string, record: CopyRecord): Promise<void> =>
  writePrivately(fileOf(recipe), JSON.stringify(COPY_RECORD.stamp(record)));

export const readSheetNote = (file: string): Promise<SheetNote | undefined> => readIfSound(SHEET_NOTE, file);

export const writeSheetNote = (file: string, note: SheetNote): Promise<void> =>
  writePrivately(file, JSON.stringify(SHEET_NOTE.stamp(note)));
