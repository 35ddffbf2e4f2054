import { resolve, sep } from "node:path";
import { invalidArgument } from "@surgkit/base/internal";
import type { Timeline, TimelineModel } from "@surgkit/timeline";
import type { NamedRecording } from "../indexing/find-recordings.js";
import { writeEach, type WrittenFolder } from "./output.js";
import { findSources, trackOf, type TrackOptions } from "./tracks.js";

export interface PredictFolderOptions extends TrackOptions {
  /** The folder to write `OPERATION.json` into. */
  out: string;
  /** The key of whoever trained the model, so that the names of operations that it has seen can be compared. */
  key?: string;
  /** In place of `recordings`: some of those that `findRecordings` gave, which keep the names that they have there. */
  named?: readonly NamedRecording[];
}

/**
 * Writes the timelines of each recording, or of each file of features. It indexes what the store lacks. Several models
 * must each have tasks of their own, and share an encoder and a step.
 */
export async function predictFolder(
  model: TimelineModel | readonly TimelineModel[],
  options: PredictFolderOptions,
): Promise<WrittenFolder> {
  const models = [model].flat();
  if (!models[0]) throw invalidArgument("Give at least one model.");
  const { every } = models[0];
  const { features, encoder, onProgress } = options;
  const sources = options.named ?? (await findSources(options));
  if (sources.length === 0) throw invalidArgument("Give recordings, or a folder of features with --features.");
  for (const own of models) own.checkEncoder(features === undefined ? (encoder?.id ?? "none") : undefined);
  const predict = async (i: number): Promise<Timeline[]> => {
    const source = sources[i]!;
    const { track, notices } = await trackOf(source, `${i + 1} of ${sources.length}`, { ...options, every });
    onProgress?.({ stage: "Predicting", done: i, total: sources.length, unit: "operations" });
    // With as much of its path as its name needs.
    const file = resolve(source.path).split(sep).slice(-source.name.split("/").length).join("/");
    const recording = features === undefined ? file : undefined;
    const timelines: Timeline[] = [];
    for (const own of models)
      timelines.push(...(await own.predict(track, { ...options, operation: source.name, recording })));
    // A timeline is passed on, and the folders above a recording may be named after people.
    const own = notices.map((notice) => notice.replaceAll(source.path, file));
    return timelines.map((timeline) => ({ ...timeline, notices: [...timeline.notices, ...own] }));
  };
  return writeEach(
    options.out,
    sources.map(({ name }) => name),
    predict,
    options,
  );
}
