export { readCodebook, writeCodebook } from "./codebook-file.js";
export { CVS_FINDINGS } from "./cvs.js";
