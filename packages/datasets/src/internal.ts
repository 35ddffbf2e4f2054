// Shared with Surgkit's own packages, which version together. Nothing here is promised to other programs.
export { HASH_WORDS } from "./leaks/perceptual-hash.js";
export { findNearHashes } from "./leaks/near-hashes.js";
export { findingSchema } from "./records/codebook.js";
export { SPAN_NAMES } from "./tables/columns.js";
export { LEVELS, questionSchema } from "./records/question.js";
export { spanSchema } from "./records/record.js";
export { nameKey } from "./tables/cells.js";
export { openTable, type Row, type Table, type TableOptions } from "./tables/table.js";
export { Pseudonymizer } from "./records/pseudonyms.js";
export { DEFAULT_SITE, isManifest, isVideo, pathWithin, walk, withoutExtension } from "./hospital/archive.js";
export { columnsNamed, unreadColumns, describeUnread } from "./tables/columns.js";
export { Row as TableRow, TableSchema } from "./tables/row.js";
export { multiLabelByName, taskNamed, USUAL_TASKS } from "./spans/tasks.js";
export { USUAL_NAMES } from "./hospital/table/mapping.js";
export { readSources, type Prediction, type Sources } from "./labels/read-sources.js";
export { findCases, findSame, type Identity } from "./labels/same-operation.js";
export { readDate, type Day } from "./hospital/wall-time.js";
export { saysUnknown, valueKey } from "./hospital/values.js";
