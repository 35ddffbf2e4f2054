export { forecastTraining, trainingBytes, type TrainingForecast, type TrainingSize } from "./forecast.js";
export type * from "./job.js";
export type { StoredOperation } from "./operation.js";
export { checkUnseen, Seen } from "./seen.js";
export type { SeenCheck, SeenOptions, SeenRecord, Side, Sighting, StoredSeen } from "./seen.js";
export { readRun } from "./store.js";
export { train } from "./train.js";
