export { findRecordings, type NamedRecording } from "./indexing/find-recordings.js";
export { indexRecordings, type IndexRecordingsOptions, type IndexResult } from "./indexing/index-recordings.js";
export type { WrittenFolder } from "./timelines/output.js";
export { predictFolder, type PredictFolderOptions } from "./timelines/predict.js";
export { smoothTimelines, type SmoothTimelinesOptions } from "./timelines/smooth.js";
export type { TrackOptions, TrackSource } from "./timelines/tracks.js";
export { learnTimelines, planLearning, type LearningPlan, type LearnOptions } from "./timelines/train.js";
