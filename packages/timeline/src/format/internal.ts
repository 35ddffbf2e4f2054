// Shared with Surgkit's own packages, which version together. Nothing here is promised to other programs.
export { assemble } from "./assemble.js";
export { hasPersonsWork } from "./copies.js";
export { parseCsv } from "./forms/csv.js";
export { parseLabelStudio } from "./forms/read-label-studio.js";
export { readHead } from "./forms/read-file.js";
export { withTruth } from "./labels.js";
export { COLOURS } from "./page/chart.js";
export { filesIn, findTimelines, isFolder } from "./read.js";
export { isStamped } from "./schema.js";
export { coverageOf, isPredicted, shifted, withoutSteps } from "./segments.js";
export * from "./spans.js";
export { truthOf } from "./truth.js";
export { fileNameOf } from "./write.js";
