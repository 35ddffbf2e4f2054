export { kernelStatus, setup, type KernelStatus, type Selection } from "./addon.js";
export {
  assemblePyramid,
  assemblePyramidBackward,
  cosineSimilarity,
  cosineSimilarityBackward,
  gumbelTopK,
  gumbelTopKBackward,
  temp,
  tempBackward,
} from "./arrays.js";
export type { PyramidInputs, Scores, SimilarityInputs, TempInputs, TempResult } from "./arrays.js";
export type { NdArray } from "./host.js";
export { memoryTokenCount } from "./layout.js";
export type { Noise, PyramidOptions, SelectOptions, TempOptions } from "./options.js";
