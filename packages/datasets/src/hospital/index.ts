export { readCodebook, writeCodebook } from "./codebook-file.js";
export { CVS_FINDINGS } from "./cvs.js";
export { importRecordings, type ImportOptions, type ImportResult } from "./import/import-recordings.js";
export type { ImportedFile, ImportedOperation } from "./import/imported-operation.js";
