import { distinct } from "@surgkit/base/internal";

/** A short recording to train or test on. The rows that `readClips` of `@surgkit/datasets` gives are these. */
export interface VideoClip {
  id: string;
  /** A video file, a folder of numbered frames, or a manifest. */
  video: string;
  /** What it was cut from. A model is not scored on operations that it has seen. */
  operation: string;
  /** Names the key that made `operation`, where that is a pseudonym. */
  pseudonyms?: string;
  /** The ids of the footage that it was cut from, by which that is known under any name. */
  sourceIds?: readonly string[];
  /** The classes that hold throughout. Pretraining needs none. */
  labels?: readonly string[];
  task?: string;
  /** A group that scores are broken down by. */
  subset?: string;
  /** The source, by which pretraining mixes clips. */
  dataset?: string;
  licence?: string;
  /** The real time from one of its frames to the next, where that is not the rate that it plays at. */
  frameSeconds?: number;
  /** How many frames at its end only repeat the last real one. */
  padding?: number;
}

export const UNSTATED = "not stated";

export const operationsOf = (clips: readonly VideoClip[]): string[] =>
  distinct(clips.map(({ operation }) => operation));
