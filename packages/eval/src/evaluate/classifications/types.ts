import type { ClassScore } from "../../metrics/classification.js";
import type { RankingScores } from "../../metrics/ranking.js";
import type { TimelineScores } from "../../metrics/timeline.js";
import type { TopKScore } from "../../metrics/top-k.js";
import type { TripletComponent, TripletScores } from "../../metrics/triplets.js";
import type { Scores } from "../../statistics/statistic.js";
import type { EvaluationOf, RunSummary } from "../runs.js";
import type { Differences, NamedScorecard } from "../scorecard.js";

export interface TopKGroup {
  name: string;
  top1: TopKScore;
  top3: TopKScore;
}

/** Means and standard deviations over operations. */
export type TimelineSummary = Pick<TimelineScores, "accuracy" | "precision" | "recall" | "jaccard">;

/** How many runs of one phase there are, within the labelled time. */
export interface SegmentTotals {
  predicted: number;
  true: number;
}

/** Its own scores are strict, unless `relax` was given. */
export interface TaskTimeline extends TimelineScores {
  strict: TimelineSummary;
  /** By `relax`, or else by 10 s. Null where the rows count frames at a rate that is not known. */
  relaxed: (TimelineSummary & { seconds: number }) | null;
  segments: SegmentTotals;
  operations: (TimelineScores["operations"][number] & { segments: SegmentTotals; editScore: number | null })[];
}

/**
 * With probabilities, its metrics are `meanAveragePrecision` and `meanAuc`. With one class at a time, they are `top1`,
 * `balancedAccuracy`, `macroF1` and, with probabilities, `top3`. A `timeline` adds `timelineAccuracy`, `timelineJaccard`,
 * `relaxedAccuracy`, `relaxedJaccard`, `editScore`, and `segmentF1At10`, `25` and `50`. Timelines of several classes at
 * once have `macroPrecision`, `macroRecall` and `macroF1`.
 */
export interface TaskScores extends NamedScorecard {
  /** Given where `count`, each class's `support` and `confusion` are seconds, and not rows. */
  unit?: "second";
  /** Precision, recall and F1 are absent for rows in which several classes hold at once, unless those are a timeline's. */
  classes: (Partial<ClassScore> & RankingScores["classes"][number])[];
  /** `confusion[true][predicted]`, with one more column for missing rows. Null if several classes hold at once. */
  confusion: number[][] | null;
  /** Top-k by `subset` and `fold`. For SurgBench's classes, also by its `category`, `subCategory` and `task`. */
  breakdowns: Record<string, TopKGroup[]>;
  /** If the classes are written `instrument,verb,target`. */
  triplets: Record<TripletComponent, TripletScores> | null;
  /** If the rows have operations and spans that do not overlap. */
  timeline: TaskTimeline | null;
  /** Whether later footage changed any score, so that it could not be had during an operation. Absent if no row says. */
  lookedAhead?: boolean;
  /** This run less the first. Null in the first. */
  differences: Differences | null;
}

export interface ClassificationRun extends RunSummary {
  /** Those of its one task. With several tasks, each is named as in `phase.top1`. */
  metrics: Scores;
  tasks: TaskScores[];
}

export interface ClassificationEvaluation extends EvaluationOf<ClassificationRun> {
  kind: "classifications";
}
