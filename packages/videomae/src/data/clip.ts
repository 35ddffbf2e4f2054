import { groupBy } from "@surgkit/base/internal";
import type { ModelRecord } from "../checkpoint/record.js";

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

/** The clip builder's dataset for recordings that are in none. */
export const UNLABELLED = "unlabelled";

export const distinct = (names: Iterable<string>): string[] => [...new Set(names)];

export const operationsOf = (clips: readonly VideoClip[]): string[] =>
  distinct(clips.map(({ operation }) => operation));

export function sourcesOf(clips: readonly VideoClip[]): ModelRecord["data"] {
  const sources = groupBy(clips, ({ dataset, licence }) => JSON.stringify([dataset, licence]));
  return [...sources.values()].map((own) => ({
    dataset: own[0]!.dataset ?? UNSTATED,
    licence: own[0]!.licence ?? UNSTATED,
    clips: distinct(own.map(({ video }) => video)).length,
  }));
}
