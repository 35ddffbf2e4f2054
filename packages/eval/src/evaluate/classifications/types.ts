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

/**
 * `meanAveragePrecision` and `meanAuc`. Where each row has one label, also `top1`, `top3`, `balancedAccuracy` and `macroF1`.
 */
export interface TaskScores extends NamedScorecard {
  /** Precision, recall and F1 are those of the top score, and are absent if several classes hold at once. */
  classes: (Partial<ClassScore> & RankingScores["classes"][number])[];
  /** `confusion[true][predicted]`, with one more column for missing rows. Null if several classes hold at once. */
  confusion: number[][] | null;
  /** Top-k by `subset` and `fold`. For SurgBench's classes, also by its `category`, `subCategory` and `task`. */
  breakdowns: Record<string, TopKGroup[]>;
  /** If the classes are written `instrument,verb,target`. */
  triplets: Record<TripletComponent, TripletScores> | null;
  /** If the rows have operations and spans that do not overlap. */
  timeline: TimelineScores | null;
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
