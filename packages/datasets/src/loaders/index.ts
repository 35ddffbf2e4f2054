export type { LoadedRecord, Loader, LoaderContext } from "./loader.js";
export { findOperation } from "./operations.js";
export { SURGBENCH_TASKS, type SurgBenchTask } from "./sources/surgbench-taxonomy.js";
export { findReference, type RecordingReference } from "./reference.js";
