import { realpath } from "node:fs/promises";
import { basename, dirname, relative, sep } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { byCodeUnit, hasCode, inParallel, invalidArgument } from "@surgkit/base/internal";
import { fingerprintOf, type Recording } from "@surgkit/video";
import { cadenceOf } from "@surgkit/video/internal";
import { describeSource, dropBlankIds, openSource } from "../building/source.js";
import { recordsBySource } from "../records/footage.js";
import type { DataRecord, Dataset, Footage } from "../records/record.js";
import type { BuildContext } from "./options.js";
import type { ClipSource } from "./plan.js";
import { labelledTasks, Segmenter } from "./segmenter.js";

/** An open recording holds 16 bytes a frame. Past this many, recordings are opened again to be cut. */
const MAX_FRAMES_KEPT_OPEN = 5e6;

export const isUnreadable = (error: unknown): error is SurgkitError =>
  hasCode(error, "UNREADABLE_VIDEO", "UNSUPPORTED_FORMAT", "READ_FAILED", "FILE_NOT_FOUND");

/** Notes the error if the user asked to go on, and otherwise throws it with that way out. */
export function skipOrThrow(error: unknown, { skipUnreadable, warnings }: BuildContext): void {
  if (!isUnreadable(error)) throw error;
  if (skipUnreadable) return void warnings.add(error.message);
  throw new SurgkitError(error.code, `${error.message} To build without it, add --skip-unreadable.`, { cause: error });
}

async function* allRecords(
  datasets: readonly Dataset[],
  { signal, warnings }: BuildContext,
): AsyncGenerator<[Dataset, DataRecord[]], void> {
  for (const dataset of datasets) {
    for await (const records of recordsBySource(dataset, { signal, onProgress: () => undefined }))
      yield [dataset, records];
    for (const warning of dataset.warnings) warnings.add(warning);
  }
}

function nameWithin(dataset: Dataset, { path, prefix }: Footage): string {
  // A dataset's path may be a table, with its recordings beside it.
  const base = path.startsWith(dataset.path + sep) ? dataset.path : dirname(dataset.path);
  return [...relative(base, path).split(sep), ...(prefix ? [prefix] : [])].join("/");
}

async function describe(dataset: Dataset, record: DataRecord, recording: Recording): Promise<ClipSource> {
  const { operation, licence, footage } = record;
  const name = nameWithin(dataset, footage);
  const prefix = footage.kind === "image" ? basename(footage.path) : (footage.prefix ?? "");
  const files = await Promise.all(recording.sources.map(async (path) => `${await realpath(path)}\0${prefix}`));
  const fingerprint = await fingerprintOf(recording);
  const id = JSON.stringify([dataset.name, operation, name]);
  const source = describeSource(record, recording.sourceIds);
  return { ...source, dataset: dataset.name, licence, name, id, files, fingerprint, segments: [] };
}

/** With the strategy's rate, where it is a folder that has none. */
function withAssumedFps(record: DataRecord, { strategy, warnings }: BuildContext): DataRecord {
  const { dataset, footage } = record;
  const fps = footage.kind === "frames" && !footage.fps ? strategy.assumedFps?.get(dataset) : undefined;
  if (!fps) return record;
  warnings.add(`The folders of ${dataset} are taken to hold ${fps} frames a second, as in the paper.`);
  return { ...record, footage: { ...footage, fps } };
}

async function tryOpening(
  { dataset, footage }: DataRecord,
  context: BuildContext,
  signal: AbortSignal,
): Promise<Recording | undefined> {
  try {
    const opened = await openSource(footage, signal);
    if (typeof opened !== "string") return opened;
    if (opened === "missing") context.missing.push(footage.path);
    context.drops.add(dataset, opened === "missing" ? "footage is missing" : "every frame is excluded");
  } catch (error) {
    skipOrThrow(error, context);
    context.drops.add(dataset, "footage is unreadable");
  }
  return undefined;
}

/** Reads the labels and opens each recording, without decoding it. The result's order does not depend on the input's. */
export async function findSources(datasets: readonly Dataset[], context: BuildContext): Promise<ClipSource[]> {
  const { strategy, drops, warnings, onProgress } = context;
  const sources = new Map<string, ClipSource>();
  let keptOpen = 0;
  await inParallel(allRecords(datasets, context), context, async ([dataset, records], signal) => {
    const first = withAssumedFps(records[0]!, context);
    const tasks = labelledTasks(records, strategy, drops);
    // A still shows no motion to pretrain on.
    if (tasks.length === 0 && (!strategy.pretraining || first.footage.kind === "image")) return;
    const recording = await tryOpening(first, context, signal);
    if (!recording) return;
    for (const notice of recording.notices) warnings.add(notice);
    const source = await describe(dataset, first, recording);
    if (sources.has(source.id))
      throw invalidArgument(`${source.name} of ${source.operation} is given twice. Give it once.`);
    const frames = recording.sample(recording.frameCount);
    source.segments = new Segmenter(source, frames, cadenceOf(frames, recording.duration), drops).find(tasks, strategy);
    if ((keptOpen += recording.frameCount) <= MAX_FRAMES_KEPT_OPEN) source.recording = recording;
    sources.set(source.id, source);
    onProgress?.({ stage: "Reading labels and recordings", done: sources.size, unit: "files" });
  });
  const found = [...sources.values()].sort((a, b) => byCodeUnit(a.id, b.id));
  for (const warning of await dropBlankIds(found, context.signal)) warnings.add(warning);
  return found;
}
