import { loadVideoMae as loadOnEngine, type LoadOptions, type VideoMae } from "@surgkit/videomae";
import { withEngine, type ComputeOptions } from "../engines.js";

export type VideoMaeOptions = Omit<LoadOptions, "engine"> & ComputeOptions;

/** Loads a VideoMAE classifier or encoder, and starts its engine. The first time, `setup` must have run. */
export async function loadVideoMae(options: VideoMaeOptions): Promise<VideoMae> {
  return loadOnEngine(await withEngine(options));
}
