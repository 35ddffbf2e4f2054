export { inspectDataset, type InspectOptions } from "./inspect.js";
export type { Inspection } from "./inspection.js";
export { writeInspectionReport } from "./report.js";
export { formatInspection } from "./summary.js";
