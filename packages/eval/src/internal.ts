// Shared with Surgkit's own packages, which version together. Nothing here is promised to other programs.
export { plural } from "./phrases.js";
export * from "./statistics/ranks.js";
export { quantile } from "./statistics/summary.js";
export { hashFile } from "./predict/identity.js";
export { VALIDATED } from "./predict/predict.js";
export { readRunRecord } from "./predictions/run-record.js";
export { findCodebook } from "./question-set.js";
export { isYesOrNo, ruleReader } from "./verbalizer/rules.js";
