export { barChart, type BarChart } from "./bar-chart.js";
export { html, type Content, type Html } from "./html.js";
export { lineChart, type LineChart } from "./line-chart.js";
export { writePage, type Page } from "./page.js";
export { facts, image, notices } from "./parts.js";
export type { Block, Figure, ReportDocument, Table } from "./document/model.js";
export { table } from "./document/to-html.js";
export { writeDocument } from "./document/write.js";
export { radarChart, type RadarChart } from "./radar-chart.js";
