export { forecastTraining, trainingBytes, type TrainingForecast, type TrainingSize } from "./forecast.js";
export type * from "./job.js";
export type { StoredOperation } from "./operation.js";
export { checkUnseen, SeenOperations } from "./seen.js";
export type { OperationFootage, SeenCheck, SeenOptions, SeenRecord, Side, StoredSeen } from "./seen.js";
export { readRun } from "./run-folder.js";
export { train } from "./train.js";
