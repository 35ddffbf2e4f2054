import { distinct, groupBy, invalidArgument } from "@surgkit/base/internal";
import { mapValues, mean } from "../statistics/summary.js";
import { checkRows, classIndex, type ScoredRow } from "./classes.js";
import { scoreRankings } from "./ranking.js";

/** The parts of `instrument,verb,target` that each component keeps. */
const COMPONENTS = { i: [0], v: [1], t: [2], iv: [0, 1], it: [0, 2], ivt: [0, 1, 2] };

export type TripletComponent = "i" | "v" | "t" | "iv" | "it" | "ivt";

/** Average precision, from 0 to 100. A class with no positives has none, and is left out of every mean. */
export interface TripletScores {
  /** The mean over classes of each class's mean over operations: the usual figure for CholecT50. */
  perVideo: number | null;
  /** The mean over classes, with all frames pooled. */
  global: number | null;
  classes: { name: string; perVideo: number | null; global: number | null }[];
}

type Frame = ScoredRow & { operation: string };

function scoreComponent(frames: readonly Frame[], triplets: readonly string[], kept: readonly number[]): TripletScores {
  const tripletIndex = classIndex(triplets);
  const componentOf = triplets.map((triplet) => kept.map((part) => triplet.split(",")[part]!).join());
  const classes = distinct(componentOf);
  const positions = componentOf.map(classIndex(classes));
  const rows = frames.map((frame) => {
    const scores = new Float64Array(classes.length).fill(-Infinity);
    positions.forEach((position, i) => (scores[position] = Math.max(scores[position]!, frame.scores[i]!)));
    return {
      operation: frame.operation,
      labels: frame.labels.map((label) => componentOf[tripletIndex(label)]!),
      scores,
    };
  });
  const pooled = scoreRankings(rows, classes);
  const videos = [...groupBy(rows, (row) => row.operation).values()].map((video) => scoreRankings(video, classes));
  const scored = pooled.classes.map(({ name, averagePrecision }, i) => ({
    name,
    perVideo: mean(videos.map((video) => video.classes[i]!.averagePrecision)),
    global: averagePrecision,
  }));
  return {
    perVideo: mean(scored.map(({ perVideo }) => perVideo)),
    global: pooled.meanAveragePrecision,
    classes: scored,
  };
}

/**
 * Triplet average precision as ivtmetrics defines it. A component's score is the highest of its triplets' scores.
 *
 * @param triplets - Every class, as `instrument,verb,target`.
 * @param options - `ignoreNull` leaves the triplets whose verb is `null_verb` out of `ivt`, as the CholecTriplet challenges did.
 */
export function scoreTriplets(
  frames: readonly (ScoredRow & { operation: string })[],
  triplets: readonly string[],
  options: { ignoreNull?: boolean } = {},
): Record<TripletComponent, TripletScores> {
  const malformed = triplets.find((triplet) => triplet.split(",").length !== 3);
  if (malformed !== undefined)
    throw invalidArgument(`${JSON.stringify(malformed)} is not a triplet. Write it as instrument,verb,target.`);
  checkRows(frames, triplets);
  const scores = mapValues(COMPONENTS, (kept) => scoreComponent(frames, triplets, kept));
  if (!options.ignoreNull) return scores;
  const classes = scores.ivt.classes.filter(({ name }) => !/,\s*null[ _-]?verb\s*,/i.test(name));
  const over = (key: "perVideo" | "global"): number | null => mean(classes.map((score) => score[key]));
  return { ...scores, ivt: { perVideo: over("perVideo"), global: over("global"), classes } };
}
