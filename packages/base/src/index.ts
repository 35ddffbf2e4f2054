export { SurgkitError, type ErrorCode } from "./errors.js";
export { idKey } from "./ids.js";
export type { Shard } from "./launcher.js";
export type { Progress, TaskOptions } from "./task.js";
export { formatClock } from "./text.js";
