// Where a job's tracks come from: recordings through an encoder, or files of features.
import type { TaskOptions } from "@surgkit/base";
import { invalidArgument } from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import { indexRecording, type Encoder, type StoreOptions, type Track } from "@surgkit/features";
import { findFeatureFiles, readFeatureFile } from "@surgkit/timeline";
import { findRecordings, type NamedRecording } from "../indexing/find-recordings.js";

export interface TrackOptions extends TaskOptions {
  engine: Engine;
  /** Recordings, or folders of them. */
  recordings?: readonly string[];
  /** Makes their tracks, where the store lacks them. */
  encoder?: Encoder;
  /** In place of recordings: a folder of `OPERATION.npy` or `OPERATION.safetensors`, with a row for each step. */
  features?: string;
  /** Frames a second of a folder's numbering. The default is its manifest's or its dataset's, or 1. */
  fps?: number;
  /** Where the tracks go. The default is Surgkit's own store. */
  cache?: StoreOptions;
}

export type TrackSource = NamedRecording & { fps?: number; prefix?: string };

/** None, where neither recordings nor features are given. */
export async function findSources({
  recordings = [],
  features,
  ...task
}: Omit<TrackOptions, "engine">): Promise<TrackSource[]> {
  if (features === undefined) return recordings.length > 0 ? findRecordings(recordings, task) : [];
  if (recordings.length > 0) throw invalidArgument("Give recordings or --features, not both.");
  return findFeatureFiles(features);
}

/** `place` says how far the job has come, as in `2 of 5`. */
export async function trackOf(
  { name, path, fps, prefix }: TrackSource,
  place: string,
  options: TrackOptions & { every?: number },
): Promise<{ track: Track; notices: string[] }> {
  const { encoder, features, every, cache, signal, onProgress } = options;
  if (features !== undefined) return { track: await readFeatureFile(path, options), notices: [] };
  if (!encoder) throw invalidArgument("Recordings need an encoder.");
  const report: TaskOptions["onProgress"] = (progress) =>
    onProgress?.(progress.unit === "steps" ? { ...progress, stage: `Indexing ${name} (${place})` } : progress);
  return indexRecording(encoder, path, { every, cache, fps: options.fps ?? fps, prefix, signal, onProgress: report });
}
