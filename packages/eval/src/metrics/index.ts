export type { ScoredRow } from "./classes.js";
export {
  scoreClassification,
  scoreLabelSets,
  type ClassificationScores,
  type ClassScore,
  type LabelSetScores,
  type PrecisionRecall,
} from "./classification.js";
export { scoreOverlap, type AnswerPair, type OverlapResult } from "./overlap/score.js";
export { overlapStatistic, poolOverlap, type AnswerOverlap, type OverlapMetric } from "./overlap/pool.js";
export { rocAuc, scoreRankings, type RankingScores } from "./ranking.js";
export { scoreSelection, type FrameSelection, type SelectionMeasures, type SelectionScores } from "./selection.js";
export { scoreTimelines, type PhaseScores, type PhaseSpan, type Timeline, type TimelineScores } from "./timeline.js";
export { scoreTopK, type TopKOptions, type TopKScore } from "./top-k.js";
export { scoreTriplets, type TripletComponent, type TripletScores } from "./triplets.js";
