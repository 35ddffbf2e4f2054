export { buildClips, type ClipsOptions } from "./build-clips.js";
export { buildSurgBench, type SurgBenchOptions } from "./build-surgbench.js";
export type { ClipBuild } from "./build.js";
export type { Clip } from "./manifest.js";
export type { ClipBuildOptions } from "./options.js";
export { readClipBuild, type ClipBuildSummary } from "./summary.js";
export {
  findWithdrawnClips,
  readClips,
  refuseWithdrawnClips,
  type ReadClipsOptions,
  type WithdrawnClips,
} from "./withdrawn.js";
