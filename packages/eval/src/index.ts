export * from "./metrics/index.js";
export * from "./statistics/index.js";
export type { Answerer, AnswerFunction, AnswerReply, AnswerRequest, ShownVideo } from "./predict/answerer.js";
export { endpointAnswerer, type EndpointAnswererOptions } from "./predict/endpoint.js";
export { predict, type PredictOptions, type PredictResult } from "./predict/predict.js";
export { readPredictions, type Predictions } from "./predictions/read.js";
export type { AnswerRow, ClassificationRow, Control } from "./predictions/row.js";
export type { RunRecord } from "./predictions/run-record.js";
