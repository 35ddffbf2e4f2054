export * from "./metrics/index.js";
export * from "./statistics/index.js";
export type { Answerer, AnswerFunction, AnswerReply, AnswerRequest, ShownVideo } from "./predict/answerer.js";
export { endpointAnswerer, type EndpointAnswererOptions } from "./predict/endpoint.js";
export { moduleAnswerer } from "./predict/module.js";
export { predict, type PredictOptions, type PredictResult } from "./predict/predict.js";
export { readPredictions, type Predictions } from "./predictions/read.js";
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
export { withoutNames } from "./report/names.js";
export { summarizeEvaluation } from "./report/summary.js";
export { writeEvaluation } from "./report/write.js";
