export { loadParameters, readCheckpoint } from "./checkpoint.js";
export { ModelFiles } from "./model-files.js";
export { readPth } from "./pth.js";
export { loadTensor, readSafetensors, writeSafetensors, type WeightEntry } from "./safetensors.js";
