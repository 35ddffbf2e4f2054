export { memoryTokenCount } from "../layout.js";
export type { Noise } from "../options.js";
export { temp, type Scorer, type Selector, type TempInputs, type TempOptions, type TempResult } from "./temp.js";
