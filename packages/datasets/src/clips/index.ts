export { readClips, type Clip } from "./manifest.js";
export { SURGBENCH_TASKS, type SurgBenchTask } from "./taxonomy.js";
