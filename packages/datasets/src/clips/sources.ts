import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { basename, dirname, relative, sep } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { byCodeUnit, inParallel, invalidArgument } from "@surgkit/base/internal";
import { fingerprintOf, type Recording } from "@surgkit/video";
import { cadenceOf } from "@surgkit/video/internal";
import { footageKey, isHidden, openFootage } from "../records/footage.js";
import type { DataRecord, Dataset, Footage } from "../records/record.js";
import { dropBlankIds } from "../records/same-footage.js";
import type { Context } from "./options.js";
import type { Recipe } from "./strategy.js";
import { labelledTasks, RunFinder, type Run } from "./segmenter.js";

/** One recording of one operation, and what can be cut from it. */
export interface Reel extends Pick<
  DataRecord,
  "dataset" | "operation" | "patient" | "presumedPatient" | "surgeon" | "licence" | "footage" | "part"
> {
  /** Its path within its dataset. */
  name: string;
  /** Unique in a build, and the same wherever the dataset lies. */
  id: string;
  /** Equal for two reels that read the same files. */
  files: string[];
  /** Equal for two reels that hold the same footage, whatever their files. */
  sourceIds: string[];
  fingerprint: string;
  runs: Run[];
  /** Kept from planning, while memory allows. */
  recording?: Recording;
}

/** An open recording holds 16 bytes a frame. Past this many, recordings are opened again to be cut. */
const MAX_FRAMES_KEPT_OPEN = 5e6;

export function isUnreadable(error: unknown): error is SurgkitError {
  const codes = ["UNREADABLE_VIDEO", "UNSUPPORTED_FORMAT", "READ_FAILED", "FILE_NOT_FOUND"];
  return error instanceof SurgkitError && codes.includes(error.code);
}

/** Notes the error if the user asked to go on, and otherwise throws it with that way out. */
export function skipOrThrow(error: unknown, { skipUnreadable, warnings }: Context): void {
  if (!isUnreadable(error)) throw error;
  if (skipUnreadable) return void warnings.add(error.message);
  throw new SurgkitError(error.code, `${error.message} To build without it, add --skip-unreadable.`, { cause: error });
}

async function* byFootage(
  datasets: readonly Dataset[],
  context: Context,
): AsyncGenerator<[Dataset, DataRecord[]], void> {
  const keyOf = ({ footage, operation }: DataRecord): string => `${footageKey(footage)}\0${operation}`;
  for (const dataset of datasets) {
    let records: DataRecord[] = [];
    for await (const record of dataset.records({ signal: context.signal, onProgress: () => undefined })) {
      if (records[0] && keyOf(records[0]) !== keyOf(record)) {
        yield [dataset, records];
        records = [];
      }
      records.push(record);
    }
    if (records.length > 0) yield [dataset, records];
    for (const warning of dataset.warnings) context.warnings.add(warning);
  }
}

function nameWithin(dataset: Dataset, { path, prefix }: Footage): string {
  // A dataset's path may be a table, with its recordings beside it.
  const base = path.startsWith(dataset.path + sep) ? dataset.path : dirname(dataset.path);
  return [...relative(base, path).split(sep), ...(prefix ? [prefix] : [])].join("/");
}

async function describe(dataset: Dataset, record: DataRecord, recording: Recording): Promise<Reel> {
  const { operation, patient, presumedPatient, surgeon, licence, footage, part } = record;
  const name = nameWithin(dataset, footage);
  const prefix = footage.kind === "image" ? basename(footage.path) : (footage.prefix ?? "");
  const files = await Promise.all(recording.sources.map(async (path) => `${await realpath(path)}\0${prefix}`));
  const fingerprint = await fingerprintOf(recording);
  const id = JSON.stringify([dataset.name, operation, name]);
  return {
    dataset: dataset.name,
    operation,
    patient,
    presumedPatient,
    surgeon,
    licence,
    footage,
    part,
    name,
    id,
    files,
    sourceIds: [...recording.sourceIds],
    fingerprint,
    runs: [],
  };
}

/** With the recipe's rate, where it is a folder that has none. */
function timed(record: DataRecord, { assumedFps }: Recipe, { warnings }: Context): DataRecord {
  const { dataset, footage } = record;
  const fps = footage.kind === "frames" && !footage.fps ? assumedFps?.get(dataset) : undefined;
  if (!fps) return record;
  warnings.add(`The folders of ${dataset} are taken to hold ${fps} frames a second, as in the paper.`);
  return { ...record, footage: { ...footage, fps } };
}

async function tryOpening(
  { dataset, footage }: DataRecord,
  context: Context,
  signal: AbortSignal,
): Promise<Recording | undefined> {
  try {
    if (existsSync(footage.path)) return await openFootage(footage, { signal });
    context.drops.add(dataset, "footage is missing");
  } catch (error) {
    if (!isHidden(error)) skipOrThrow(error, context);
    context.drops.add(dataset, isHidden(error) ? "every frame is excluded" : "footage is unreadable");
  }
  return undefined;
}

/** Reads the labels and opens each recording, without decoding it. The result's order does not depend on the input's. */
export async function findReels(datasets: readonly Dataset[], recipe: Recipe, context: Context): Promise<Reel[]> {
  const { drops, warnings, onProgress } = context;
  const reels = new Map<string, Reel>();
  let keptOpen = 0;
  await inParallel(byFootage(datasets, context), context, async ([dataset, records], signal) => {
    const first = timed(records[0]!, recipe, context);
    const tasks = labelledTasks(records, recipe, drops);
    // A still shows no motion to pretrain on.
    if (tasks.length === 0 && (!recipe.pretraining || first.footage.kind === "image")) return;
    const recording = await tryOpening(first, context, signal);
    if (!recording) return;
    for (const notice of recording.notices) warnings.add(notice);
    const reel = await describe(dataset, first, recording);
    if (reels.has(reel.id)) throw invalidArgument(`${reel.name} of ${reel.operation} is given twice. Give it once.`);
    const frames = recording.sample(recording.frameCount);
    reel.runs = new RunFinder(reel, frames, cadenceOf(frames, recording.duration), drops).find(tasks, recipe);
    if ((keptOpen += recording.frameCount) <= MAX_FRAMES_KEPT_OPEN) reel.recording = recording;
    reels.set(reel.id, reel);
    onProgress?.({ stage: "Reading labels and recordings", done: reels.size, unit: "files" });
  });
  const found = [...reels.values()].sort((a, b) => byCodeUnit(a.id, b.id));
  for (const warning of await dropBlankIds(found, context.signal)) warnings.add(warning);
  return found;
}
