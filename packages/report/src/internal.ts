// Shared with Surgkit's own packages, which version together. Nothing here is promised to other programs.
export { scaleLinear, scaleUtc, type ScaleLinear } from "d3-scale";
export { at } from "./axes.js";
export * from "./csv.js";
export { titledChart } from "./line-chart.js";
