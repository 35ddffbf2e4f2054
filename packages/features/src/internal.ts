// Shared with Surgkit's own packages, which version together. Nothing here is promised to other programs.
export { validated } from "./encoder.js";
export { Indexer, type Block, type TrackPlan } from "./indexer.js";
export { onFirstUse } from "./lazy.js";
export type { StoredTrack, TrackBlock } from "./stored-track.js";
export { TrackReader } from "./track-reader.js";
export { PADDING, VectorTable } from "./vector-table.js";
