export type { Answer, AskOptions, ScoredFrame } from "./answer.js";
export type { AnswererOptions, ModelAnswerer } from "./answerer.js";
export type { ModelParts } from "./checkpoint/describe.js";
export type { EncodedVideo } from "./encode.js";
export type { CacheOptions } from "./feature-cache.js";
export { loadSurgTemp, type LoadOptions, type Workload } from "./load.js";
export { writeAnswerReport } from "./report.js";
export type { AnswerSettings } from "./settings.js";
export type { EncodeOptions, SurgTemp } from "./surgtemp.js";
