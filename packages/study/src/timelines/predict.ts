import { resolve, sep } from "node:path";
import { invalidArgument } from "@surgkit/base/internal";
import type { Timeline, TimelineModel } from "@surgkit/timeline";
import { writeEach, type WrittenFolder } from "./output.js";
import { findSources, trackOf, type TrackOptions } from "./tracks.js";

export interface PredictFolderOptions extends TrackOptions {
  /** The folder to write `OPERATION.json` into. */
  out: string;
  /** The key of whoever trained the model, so that the names of operations that it has seen can be compared. */
  key?: string;
}

/** Writes the timelines of each recording, or of each file of features. It indexes what the store lacks. */
export async function predictFolder(model: TimelineModel, options: PredictFolderOptions): Promise<WrittenFolder> {
  const { features, encoder, onProgress } = options;
  const sources = await findSources(options);
  if (sources.length === 0) throw invalidArgument("Give recordings, or a folder of features with --features.");
  model.checkEncoder(features === undefined ? (encoder?.id ?? "none") : undefined);
  const predict = async (i: number): Promise<Timeline[]> => {
    const source = sources[i]!;
    const { track, notices } = await trackOf(source, `${i + 1} of ${sources.length}`, {
      ...options,
      every: model.every,
    });
    onProgress?.({ stage: "Predicting", done: i, total: sources.length, unit: "operations" });
    // With as much of its path as its name needs.
    const file = resolve(source.path).split(sep).slice(-source.name.split("/").length).join("/");
    const recording = features === undefined ? file : undefined;
    const timelines = await model.predict(track, { ...options, operation: source.name, recording });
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
