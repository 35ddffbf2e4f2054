export type { SplitUnit } from "./groups.js";
export { splitDatasets, type SideBalance, type SplitOptions, type SplitResult } from "./split-datasets.js";
export { readSplit, writeSplit, type SplitPlan } from "./split-file.js";
export { splitGroups, type Ratios } from "./split-groups.js";
