export type { ScoredRow } from "./metrics/classes.js";
export {
  scoreClassification,
  scoreLabelSets,
  type ClassificationScores,
  type ClassScore,
  type LabelSetScores,
  type PrecisionRecall,
} from "./metrics/classification.js";
export { scoreOverlap, type AnswerPair, type OverlapResult } from "./metrics/overlap/score.js";
export { overlapStatistic, poolOverlap, type AnswerOverlap, type OverlapMetric } from "./metrics/overlap/pool.js";
export { rocAuc, scoreRankings, type RankingScores } from "./metrics/ranking.js";
export {
  scoreSelection,
  type FrameSelection,
  type SelectionMeasures,
  type SelectionScores,
} from "./metrics/selection.js";
export {
  scoreTimelines,
  type PhaseScores,
  type PhaseSpan,
  type Timeline,
  type TimelineScores,
} from "./metrics/timeline.js";
export { scoreTopK, type TopKOptions, type TopKScore } from "./metrics/top-k.js";
export { scoreTriplets, type TripletComponent, type TripletScores } from "./metrics/triplets.js";
export { bootstrap, type BootstrapResult, type Interval, type ResampleOptions } from "./statistics/bootstrap.js";
export { kendallW } from "./statistics/kendall.js";
export { comparePaired, type PairedResult, type PairedScore } from "./statistics/paired.js";
export type { AdditiveStatistic, Scores, Statistic } from "./statistics/statistic.js";
export type { Spread } from "./statistics/summary.js";
export type { Answerer, AnswerFunction, AnswerReply, AnswerRequest, ShownVideo } from "./predict/answerer.js";
export { readContexts, type ContextOptions, type Contexts } from "./predict/contexts.js";
export { endpointAnswerer, type EndpointAnswerer, type EndpointAnswererOptions } from "./predict/endpoint.js";
export { moduleAnswerer } from "./predict/module.js";
export { predict, type PredictOptions, type PredictResult } from "./predict/predict.js";
export { readPredictions, type Predictions } from "./predictions/read.js";
export { readPredictedTimelines, type PredictedTimelineOptions } from "./predictions/timelines/read.js";
export type { AnswerRow, ClassificationRow, Control, Footage } from "./predictions/row.js";
export type { RunRecord } from "./predictions/run-record.js";
export type { AnswerOptions } from "./evaluate/answers/score-answers.js";
export type * from "./evaluate/answers/types.js";
export type { ClassificationOptions } from "./evaluate/classifications/score-classifications.js";
export type * from "./evaluate/classifications/types.js";
export {
  evaluate,
  evaluateAnswers,
  evaluateClassifications,
  type EvaluateOptions,
  type Evaluation,
  type Runs,
} from "./evaluate/evaluate.js";
export type { IdReport, IdentifyingName, RunSource, RunSummary } from "./evaluate/runs.js";
export type { WithdrawalOptions } from "./evaluate/withdrawn.js";
export type { Differences, NamedScorecard, Scorecard } from "./evaluate/scorecard.js";
export { judgeAnswers, type Verdict } from "./judge.js";
export { verbalize, type Verbalized } from "./verbalizer/verbalize.js";
export { withoutNames } from "./report/redactor.js";
export { summarizeEvaluation } from "./report/summary.js";
export { writeEvaluation } from "./report/write.js";
