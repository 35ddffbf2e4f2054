// Shared with Surgkit's own packages, which version together. Nothing here is promised to other programs.
export { WORDS as LOOK_WORDS } from "./audit/look.js";
export { findNear } from "./audit/near-looks.js";
export { findingSchema } from "./codebook.js";
export { SPAN_NAMES } from "./tables/usual-names.js";
export { LEVELS, questionSchema } from "./question.js";
export { spanSchema } from "./record.js";
export * from "./tables/index.js";
export { formatInspection } from "./inspect/summary.js";
export { Namer } from "./pseudonyms.js";
