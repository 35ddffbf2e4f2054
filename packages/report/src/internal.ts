// Shared with Surgkit's own packages, which version together. Nothing here is promised to other programs.
export * from "./csv.js";
export { toMarkdown } from "./document/to-markdown.js";
export { at } from "./html.js";
export { titledChart } from "./line-chart.js";
