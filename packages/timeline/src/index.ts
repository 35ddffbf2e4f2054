export { smoothTimeline, type SmoothOptions } from "./decode/smooth.js";
export { findFeatureFiles, readFeatureFile } from "./features/feature-files.js";
export * from "./format/index.js";
export { trainTimelineModel, type TrainedTimelineModel, type TrainTimelineOptions } from "./learn/train.js";
export { loadTimelineModel, type TimelineModel } from "./model/model.js";
export type { EncoderRecord, LabelledTrack, LearntTask, PredictOptions } from "./model/model.js";
export { checkModelFolder } from "./model/record.js";
