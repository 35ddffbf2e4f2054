export { barChart, type BarChart } from "./bar-chart.js";
export { html, type Content, type Html } from "./html.js";
export { writePage, type Page } from "./page.js";
export { facts, image, notices } from "./parts.js";
