export { forecastTraining, trainingBytes, type TrainingForecast, type TrainingSize } from "./forecast.js";
export type * from "./job.js";
export { checkUnseen } from "./seen.js";
export { readRun } from "./store.js";
export { train } from "./train.js";
