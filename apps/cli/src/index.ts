// What each command does, for those that need more than one package.
export { confirmTimelines, convertTimelines, type WrittenTimelines } from "./library/convert-timelines.js";
export type { ConfirmTimelinesOptions, ConvertTimelinesOptions } from "./library/convert-timelines.js";
export { checkInstallation, type Check } from "./library/doctor.js";
export type { ComputeOptions, EngineName } from "./library/engines.js";
export { extractFrames, type ExtractedFrames, type ExtractFramesOptions } from "./library/frames.js";
export type { CallOptions } from "./library/options.js";
export type { ReaderOptions } from "./library/readers.js";
export { setup, type SetupOptions } from "./library/setup.js";
export { openStudy, type OpenStudyOptions } from "./library/study.js";
export { ask, type AskRecordingOptions } from "./library/surgtemp/ask.js";
export { trainAdapter, type TrainAdapterOptions, type TrainAdapterResult } from "./library/surgtemp/train.js";
export { predictTimelines, trainTimelines, type PredictTimelinesOptions } from "./library/timelines.js";
export type { TrainTimelinesOptions, TrainTimelinesResult } from "./library/timelines.js";
export type { TrainingOptions } from "./library/training.js";
export { validate, type ValidateReaderOptions } from "./library/validate.js";
export { classify, type ClassifyRecordingOptions } from "./library/videomae/classify.js";
export { testClassifiers, type TestClassifiersOptions } from "./library/videomae/test.js";
export { finetuneClassifier, pretrainEncoder } from "./library/videomae/train.js";
export type { FinetuneClassifierOptions, PretrainEncoderOptions } from "./library/videomae/train.js";

// The models, with their engine chosen.
export { loadEncoder } from "./library/encoders.js";
export { loadSurgTemp, loadVideoMae, type SurgTempOptions, type VideoMaeOptions } from "./library/models.js";
export type { Answer, SurgTemp } from "@surgkit/surgtemp";
export type { Timeline, VideoMae } from "@surgkit/videomae";

// The rest of an ordinary pipeline, so that it needs one import.
export { SurgkitError } from "@surgkit/base";
export { openDataset, type Dataset, type Loader } from "@surgkit/datasets";
export { evaluate, predict, summarizeEvaluation, writeEvaluation } from "@surgkit/eval";
export { embed, indexRecording, type Encoder, type Track } from "@surgkit/features";
export type { Reader, StudyAnswer } from "@surgkit/study";
export { writeCohort, writeSummary, type Cohort, type Summary } from "@surgkit/study";
export { findRecordings, indexRecordings, type FindResult, type Moment, type Study } from "@surgkit/study";
export { openRecording, parseTime, type Frame, type Recording } from "@surgkit/video";
