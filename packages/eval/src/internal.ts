// Shared with Surgkit's own packages, which version together. Nothing here is promised to other programs.
export { plural } from "./phrases.js";
export * from "./statistics/ranks.js";
export { quantile } from "./statistics/summary.js";
