// The studio's own predictions, as they lie on disk. Only child processes import this.
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { inputFault, namesIn } from "@surgkit/base/internal";
import type { NamedRecording } from "@surgkit/study";
import { fileNameOf, findTimelines, type Timeline } from "@surgkit/timeline/format";
import { identifyRecording } from "@surgkit/video";
import type { Config } from "../options.js";
import { placeOf } from "../study/places.js";

const ifSound = <T>(work: Promise<T>): Promise<T | undefined> => work.catch((error: unknown) => void inputFault(error));

/** Undefined if it cannot be read. */
export const footageIds = async ({ path }: NamedRecording): Promise<readonly string[] | undefined> =>
  (await ifSound(identifyRecording(path)))?.sourceIds;

/** None, if its file is absent or damaged, is of other footage that had the name, or tells of what is now hidden. */
export async function readPrediction(config: Config, name: string, ids: readonly string[] = []): Promise<Timeline[]> {
  const file = join(placeOf(config, "predictions"), fileNameOf(name, "json"));
  const timelines = (await ifSound(findTimelines(file, { scores: false }))) ?? [];
  const origins = timelines[0]?.footage?.origins ?? [];
  return origins.length > 0 && origins.every(({ id }) => ids.includes(id)) ? timelines : [];
}

/** Leaves only those that `readPrediction` gives for the folder's `operations`. */
export async function removeStalePredictions(config: Config, operations: readonly NamedRecording[]): Promise<void> {
  const folder = placeOf(config, "predictions");
  const byFile = new Map(operations.map((own) => [fileNameOf(own.name, "json"), own]));
  for (const file of (await namesIn(folder)).filter((name) => name.endsWith(".json"))) {
    const operation = byFile.get(file);
    const timelines = operation ? await readPrediction(config, operation.name, await footageIds(operation)) : [];
    if (timelines.length === 0) await rm(join(folder, file));
  }
}
