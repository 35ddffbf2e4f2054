export type { Track } from "@surgkit/features";
export { findRecordings, type NamedRecording } from "./indexing/find-recordings.js";
export { indexRecordings, type IndexRecordingsOptions, type IndexResult } from "./indexing/index-recordings.js";
