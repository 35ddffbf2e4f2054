// Shared with Surgkit's own packages, which version together. Nothing here is promised to other programs.
export { WORDS as LOOK_WORDS } from "./audit/look.js";
export { findNear } from "./audit/near-looks.js";
export { inParallel } from "./clips/parallel.js";
export { findingSchema } from "./codebook.js";
export * from "./files/bad-data.js";
export * from "./files/journal.js";
export * from "./files/json.js";
export * from "./files/paths.js";
export { SPAN_NAMES } from "./tables/usual-names.js";
export { LEVELS, questionSchema } from "./question.js";
export { spanSchema } from "./record.js";
export * from "./tables/index.js";
export { formatInspection } from "./inspect/summary.js";
export { formatElapsed } from "./hospital/wall-time.js";
export { journalFiles, withShardedJournal } from "./files/sharded-journal.js";
export { Namer } from "./pseudonyms.js";
