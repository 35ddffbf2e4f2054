// Shared between Surgkit's own packages, which version together. Nothing here is promised to other programs.
export * from "./blocks.js";
export { parameterCount } from "./parameter.js";
export { prefetched } from "./prefetch.js";
export { resampleGrid } from "./resample.js";
export { chain, runStages, type Stage } from "./stages.js";
export * from "./training/curves.js";
export { checkFits } from "./training/forecast.js";
export { stemOf, UNLABELLED } from "./training/operation.js";
export { parseModelRecord, SEEN_FIELDS } from "./training/seen.js";
export { gather, idleNotices, sumOverRanks } from "./training/ranks.js";
export { SETTING_NUMBERS, settingsOverPreset } from "./training/settings.js";
export { readStoppedRun } from "./training/train.js";
export { normalizePixels, VisionTransformer, type TowerConfig } from "./vit.js";
export { checkWeights } from "./weights/checkpoint.js";
export { digestWeights } from "./weights/hash.js";
export { badCheckpoint, readJson } from "./weights/json.js";
export { sliceEntry, splitProjections } from "./weights/pth.js";
export { writeTemporaryTensors } from "./weights/safetensors.js";
